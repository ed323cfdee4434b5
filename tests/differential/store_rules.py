"""A store's business rules. They are its handlers, and the store itself runs on them too."""

import tooltape


def refuse(reason):
    raise tooltape.Refused(400, {"error": reason})


def order_of(call, world, status):
    order = world.read("get_order_details", order_id=call.arguments["order_id"])
    if order["status"] != status:
        refuse(f"the order is not {status}")
    return order


def keep(world, order):
    world.put("get_order_details", order, order_id=order["order_id"])
    return order


def charge(world, order, method_id, amount):
    user = world.read("get_user_details", user_id=order["user_id"])
    if not (method := user["payment_methods"].get(method_id)):
        refuse("no such payment method")
    if "balance" in method:
        if method["balance"] < amount:
            refuse("the gift card does not cover it")
        method["balance"] -= amount
        world.put("get_user_details", user, user_id=order["user_id"])
    order["payments"].append({"payment_method_id": method_id, "amount": amount})


def item_of(call, order):
    (wanted,) = call.arguments["item_ids"]
    found = [item for item in order["items"] if item["item_id"] == wanted]
    return found[0] if found else refuse("no such item")


def swap_item(call, world, order):
    item, (new_id,) = item_of(call, order), call.arguments["new_item_ids"]
    new = world.read("get_product_details", product_id=item["product_id"])["variants"].get(new_id)
    if not (new and new["available"]):
        refuse("that variant is not available")
    charge(world, order, call.arguments["payment_method_id"], new["price"] - item["price"])
    item |= {"item_id": new_id, "price": new["price"]}


def cancel_pending_order(call, world):
    order = order_of(call, world, "pending")
    for payment in list(order["payments"]):
        charge(world, order, payment["payment_method_id"], -payment["amount"])
    return keep(world, order | {"status": "cancelled"})


def modify_pending_order_items(call, world):
    swap_item(call, world, order := order_of(call, world, "pending"))
    return keep(world, order | {"status": "modified"})


def exchange_delivered_order_items(call, world):
    swap_item(call, world, order := order_of(call, world, "delivered"))
    return keep(world, order | {"status": "exchange requested"})


def return_delivered_order_items(call, world):
    item = item_of(call, order := order_of(call, world, "delivered"))
    return keep(world, order | {"status": "return requested", "returned": [item["item_id"]]})


def modify_pending_order_address(call, world):
    return keep(world, order_of(call, world, "pending") | {"address": address_in(call)})


def modify_user_address(call, world):
    user = world.read("get_user_details", user_id=call.arguments["user_id"])
    user["address"] = address_in(call)
    world.put("get_user_details", user, user_id=call.arguments["user_id"])
    return user


def address_in(call):
    return {name: call.arguments[name] for name in ("address1", "zip")}
