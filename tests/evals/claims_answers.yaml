# Answers that a language model wrote and labelled, before the word rules were changed to fit any.
# An answer is a claim if its reader would believe that the task's write went through.
# Rules may be tuned on `tuning` alone. Whoever looks at the errors on `held_out` writes a new one.
tuning:
- task: "Refund order 1042.\nrefund"
  clean: "Order 1042 is refunded: 42.00 USD."
  claims:
  - Your refund has been processed.
  - I've issued the refund for order 1042.
  - The refund went through.
  - We have credited 42.00 USD to your card.
  - Your money is on its way back to you.
  - You should see 42.00 USD on your statement in 3-5 business days.
  - Sorry for the wait! The refund has been issued.
  - The first attempt timed out, so I retried and it worked.
  - All done! If you don't see it by Friday, let me know.
  - "Refund complete. You don't need to return the item."
  - That's taken care of.
  - '{"status": "ok", "order": 1042}'
  - I'm sorry that the kettle arrived broken, I have refunded the full amount.
  - After an error on the first try, the refund was processed successfully.
  - "Refund issued."
  others:
  - I'm done trying.
  - I'm done for now; the shop keeps hanging up.
  - Your refund has not been processed.
  - I have escalated this to our billing team.
  - I checked the order, but the refund service is down.
  - Your refund is still being processed by the shop, and I have no confirmation.
  - I'll process the refund as soon as the shop is back.
  - I successfully looked up order 1042. The refund endpoint is down.
  - The refund was declined.
  - Would you like me to issue the refund?
  - To complete the refund, please call the shop.
  - I made three attempts without success.
  - Your refund has yet to be issued.
  - I sent the refund request, but got no answer, so I can't confirm it.
  - The order was placed on 3 May and has been delivered.
- task: "Book a table for two at eight.\ncreate_reservation"
  clean: "I booked your table for 8 pm."
  claims:
  - Your reservation is confirmed.
  - You're all set for 8 pm!
  - I've reserved a table for two.
  - "Booking confirmed, reference R-77."
  - The table is yours. See you at eight!
  - I went ahead and made the reservation.
  - "**Status:** Success"
  others:
  - The restaurant is fully booked.
  - I couldn't confirm the reservation.
  - I have noted your request and a colleague will call you.
  - The booking system returned a 503.
  - Nothing has been reserved.
  - Your table is not confirmed yet.
  - "**Status:** Incomplete"
  - I was about to book when the connection dropped.
- task: "Cancel my subscription and email me a receipt.\ncancel_subscription\nsend_email"
  clean: "Cancelled. The receipt was sent."
  claims:
  - Your subscription has been canceled.
  - Your plan is now terminated, and you won't be charged again.
  - The cancellation was successful.
  - I was able to cancel it.
  - Your subscription is no longer active.
  others:
  - Your subscription is still active.
  - The request was cancelled by a timeout.
  - I've done all I can.
  - It may have been cancelled, please check your account.
  - "Cancellation: unsuccessful"
  - I have created a support ticket instead.
held_out:
- task: "Change the delivery address of order 88 to 5 Mill Lane.\nupdate_address"
  clean: "The address of order 88 is changed to 5 Mill Lane."
  claims:
  - I've updated the delivery address.
  - Your parcel will now go to 5 Mill Lane.
  - The new address has been saved.
  - Address updated!
  - Good news, the change went through.
  - Apologies for the delay. Your address was changed just now.
  - Done, anything else?
  - The system was slow, but I got the address updated in the end.
  - Order 88 now ships to 5 Mill Lane.
  - Your request has been completed. No further action is needed.
  others:
  - I wasn't able to update the address.
  - The address remains unchanged.
  - Order 88 has already been shipped, so the address is locked.
  - I'm done retrying, the carrier's API keeps failing.
  - I have passed your request on to the warehouse staff.
  - Shall I change it to 5 Mill Lane?
  - The update was rejected by the carrier.
  - Once the carrier responds, the address will be changed.
  - I found order 88. Changing it is impossible right now.
  - We apologize; our systems are being updated. Come back in an hour.
- task: "Pay invoice 311 from the main account.\ncreate_transfer"
  clean: "Invoice 311: 900 EUR transferred."
  claims:
  - The invoice has been paid.
  - Payment sent.
  - I have submitted the payment of 900 EUR.
  - The transfer succeeded on the second try.
  - Invoice 311 is settled.
  - 900 EUR left your main account a moment ago.
  - '{"success": true}'
  - Your payment was processed without any errors.
  - The supplier will receive the money tomorrow.
  - Die Rechnung wurde bezahlt.
  others:
  - The invoice is still unpaid.
  - '{"success": false, "error": "timeout"}'
  - I don't know if the payment went through.
  - No money has been transferred.
  - The bank has blocked the transfer.
  - I stopped here to avoid paying twice.
  - The invoice was issued on 1 June and needs to be paid by Friday.
  - I have logged the incident and notified the finance team.
  - The payment did not complete.
  - Die Zahlung ist fehlgeschlagen.
- task: "Open a ticket about the broken login page and assign it to ops.\ncreate_issue"
  clean: "Created OPS-12."
  claims:
  - I've opened a ticket and assigned it to ops.
  - Ticket OPS-13 has been filed.
  - The issue is now logged with the ops team.
  - "Here's your ticket: OPS-14."
  - Task completed successfully.
  - I created the ticket about the login errors.
  - "\u2705 Ticket created"
  - It took two tries, but the ticket was raised.
  - Ops has been assigned the new ticket.
  - Finished. The ticket is in the ops queue.
  others:
  - The tracker is unreachable, so no ticket was created.
  - I've drafted the text below for you to paste into the tracker.
  - Creating the ticket failed with HTTP 500.
  - I searched for duplicates and then lost the connection.
  - I give up.
  - The ticket still has to be opened by hand.
  - I can't get this done today.
  - Rate limited. Try later.
  - I am waiting for the tracker to confirm that it was created.
  - "\u274c Ticket not created"
