- about: Zendesk ticket
  path: /api/v2/tickets/48213.json
  json:
    ticket:
      id: 48213
      subject: Wrong size sent
      description: Ordered the ⟦keep:Chelsea⟧ boot in 6, got an 8. My sister ⟦name:Bea⟧ can drop it off. ⟦name:Rosalind⟧
      status: open
      requester_id: 9048172635
      via:
        channel: email
        source:
          from:
            address: ⟦email:ros.whitlock@outlook.com⟧
            name: ⟦name:Rosalind Whitlock⟧
          to:
            name: ⟦keep:Tanner & Rowe⟧
            address: ⟦either:support@tannerrowe.com⟧
      tags:
      - returns
      custom_fields:
      - id: 3600142
        value: ⟦phone:07812 440 963⟧
      created_at: '2026-12-20T10:14:00Z'
- about: Stripe charge
  path: /v1/charges/ch_3Qk81LmT0a
  json:
    id: ch_3Qk81LmT0a
    object: charge
    amount: 4900
    currency: usd
    billing_details:
      name: ⟦name:Curtis Yamada⟧
      email: ⟦email:cyamada@gmail.com⟧
      address:
        line1: ⟦address:930 NW Overton St⟧
        city: ⟦either:Portland⟧
        postal_code: ⟦either:97209⟧
        country: US
    calculated_statement_descriptor: ⟦keep:JUNIPER COFFEE⟧
    payment_method_details:
      card:
        brand: visa
        last4: ⟦either:7712⟧
        network_transaction_id: '584102937461028'
    status: succeeded
- about: Shopify order
  path: /admin/api/2026-10/orders/5820417.json
  json:
    order:
      id: 5820417
      name: ⟦keep:#4417⟧
      email: ⟦email:niamh.c@icloud.com⟧
      browser_ip: ⟦ip:86.44.172.19⟧
      note: Gift for ⟦name:Oisín⟧, no receipt pls
      line_items:
      - name: ⟦keep:Finn Wool Jumper⟧
        vendor: ⟦keep:Molly Blake⟧
        price: '89.00'
      shipping_address:
        first_name: ⟦name:Niamh⟧
        last_name: ⟦name:Cullinane⟧
        address1: ⟦address:14 Ardmore Park⟧
        city: ⟦either:Bray⟧
        latitude: '#⟦coordinates:53.19824⟧'
        longitude: '#⟦coordinates:-6.12017⟧'
- about: HubSpot contact
  path: /crm/v3/objects/contacts/77104
  json:
    id: '77104'
    properties:
      firstname: ⟦name:Sunita⟧
      lastname: ⟦name:Bhandari⟧
      email: ⟦email:sunita@orbitmills.in⟧
      mobilephone: ⟦phone:+919820471563⟧
      company: ⟦keep:Orbit Mills⟧
      jobtitle: Plant Manager
      lifecyclestage: customer
      hubspot_owner_id: '4182760391'
    createdAt: '2025-03-02T08:00:11Z'
    archived: false
- about: Auth0 log
  path: /api/v2/logs/9002026122841
  json:
    date: '2026-12-28T19:04:12Z'
    type: fp
    description: Wrong email or password.
    connection: Username-Password-Authentication
    client_name: ⟦keep:Clara Web⟧
    ip: ⟦ip:2a02:8109:9c40:1d2c::4f1a⟧
    user_agent: Chrome ⟦keep:131.0.0.0⟧ / Windows 10.0.0
    user_id: auth0|64f1c2ab90
    user_name: ⟦email:t.reinholt@web.de⟧
    log_id: '9002026122841'
- about: Twilio message
  path: /2010-04-01/Accounts/AC81f/Messages/SM44a.json
  json:
    sid: SM44a
    from: ⟦phone:+14805926147⟧
    to: ⟦either:+18885520140⟧
    body: this is ⟦name:darnell⟧, im at ⟦address:441 w elm⟧ not 414
    direction: inbound
    status: received
    num_segments: '1'
    price: '-0.0079'
    api_version: '2010-04-01'
    date_sent: Mon, 28 Dec 2026 17:20:03 +0000
- about: Mercado Pago payment
  path: /v1/payments/91827364501
  json:
    id: 91827364501
    status: rejected
    status_detail: cc_rejected_high_risk
    description: Tênis ⟦keep:Olympikus Corre 4⟧
    transaction_amount: 399.9
    payer:
      email: ⟦email:jussara.m@uol.com.br⟧
      identification:
        type: CPF
        number: ⟦national_id:51738204979⟧
      phone:
        area_code: ⟦either:11⟧
        number: ⟦phone:974182635⟧
    card:
      cardholder:
        name: ⟦name:JUSSARA M PRADO⟧
      first_six_digits: ⟦either:516292⟧
- about: Paystack recipient
  path: /transferrecipient/RCP_8k2m
  json:
    status: true
    message: Recipient retrieved
    data:
      recipient_code: RCP_8k2m
      type: nuban
      name: ⟦name:Babatunde Olaleye⟧
      currency: NGN
      description: Rider payout, ⟦keep:Victoria Island⟧
      details:
        account_number: ⟦iban:0148273965⟧
        account_name: ⟦name:OLALEYE BABATUNDE SEUN⟧
        bank_code: 058
        bank_name: ⟦keep:Guaranty Trust Bank⟧
- about: Mollie mandate
  path: /v2/customers/cst_4qq/mandates/mdt_h3g
  json:
    resource: mandate
    id: mdt_h3g
    mode: live
    status: valid
    method: directdebit
    details:
      consumerName: ⟦name:J.W. de Groot⟧
      consumerAccount: ⟦iban:NL89RABO0318274659⟧
      consumerBic: RABONL2U
    mandateReference: LID-2026-0418
    signatureDate: '2026-04-18'
- about: EasyPost tracker
  path: /v2/trackers/trk_c8e0
  json:
    id: trk_c8e0
    tracking_code: ⟦keep:9400111899223817460251⟧
    status: delivered
    signed_by: ⟦name:M ESPOSITO⟧
    carrier: USPS
    weight: 17.6
    tracking_details:
    - message: Arrived at USPS Facility
      tracking_location:
        city: ⟦keep:Elizabeth⟧
        state: NJ
      datetime: '2026-12-22T04:10:00Z'
- about: Slack history
  path: /api/conversations.history
  json:
    ok: true
    messages:
    - type: message
      user: U04K2M8
      text: ⟦name:Ingrid⟧ from ⟦keep:Baker Tilly⟧ is chasing the refund, can ⟦name:raj⟧ take it?
      ts: '1798480211.004100'
    - type: message
      user: U02B7Q1
      text: on it. sandbox pw is ⟦secret:%12⟧ btw
      ts: '1798480302.004300'
    has_more: true
    response_metadata:
      next_cursor: ⟦either:bmV4dF90czoxNzk4⟧
- about: Jira issue
  path: /rest/api/2/issue/SUP-912
  json:
    key: SUP-912
    fields:
      summary: Export hangs on ⟦keep:Safari 18.2⟧
      description: Reported by ⟦name:Matteo⟧ by phone. Stack ends in ⟦keep:ReportBuilder.flush()⟧.
      status:
        name: In Progress
      priority:
        name: High
      assignee:
        displayName: ⟦name:Zsófia Halász⟧
        accountId: 5b10a2844c20165700ede21g
        timeZone: Europe/Budapest
      fixVersions:
      - name: ⟦keep:9.4.0.2⟧
      components:
      - name: ⟦keep:Hermes⟧
- about: Toss payment
  path: /v1/payments/orders/ord-22817
  json:
    orderId: ord-22817
    orderName: ⟦keep:설화수 윤조에센스⟧ 외 1건
    status: WAITING_FOR_DEPOSIT
    method: 가상계좌
    totalAmount: 128000
    virtualAccount:
      accountType: 일반
      bankCode: '20'
      customerName: ⟦name:최민재⟧
      dueDate: '2026-12-31T23:59:59+09:00'
      refundReceiveAccount:
        accountNumber: ⟦iban:1002841736592⟧
        holderName: ⟦name:최민재⟧
    secret: ⟦secret:ps_%24⟧
- about: CDEK order
  path: /v2/orders/7275a1
  json:
    entity:
      uuid: 7275a1
      cdek_number: ⟦keep:1048273619⟧
      tariff_code: 137
      comment: Позвонить за час, спросить ⟦name:Артёма⟧
      sender:
        company: ⟦keep:ООО Василиса⟧
      recipient:
        name: ⟦name:Гусев Артём Ильич⟧
        phones:
        - number: ⟦phone:+79138274610⟧
      to_location:
        city: ⟦either:Томск⟧
        address: ⟦address:пр. Кирова, 36, кв. 8⟧
      statuses:
      - code: ACCEPTED
        name: Принят
- about: Onfido applicant
  path: /v3.6/applicants/a71c
  json:
    id: a71c
    created_at: '2026-11-02T12:00:00Z'
    first_name: ⟦name:Marisol⟧
    last_name: ⟦name:Quintero⟧
    dob: ⟦dob:1991-07-23⟧
    id_numbers:
    - type: ssn
      value: ⟦national_id:613-52-8847⟧
    address:
      building_number: ⟦address:1207⟧
      street: ⟦address:Alameda Avenue⟧
      town: ⟦either:El Paso⟧
      country: USA
    location:
      ip_address: ⟦ip:99.42.187.203⟧
- about: iyzico payment request
  path: /payment/auth
  json:
    locale: tr
    conversationId: '418273645'
    price: '749.0'
    paymentCard:
      cardHolderName: ⟦name:Burak Tunç⟧
      cardNumber: ⟦card:5406681274930151⟧
      expireYear: ⟦either:2029⟧
      cvc: ⟦secret:208⟧
    buyer:
      name: ⟦name:Burak⟧
      surname: ⟦name:Tunç⟧
      identityNumber: ⟦national_id:52917384650⟧
      registrationAddress: ⟦address:Caferağa Mah. Moda Cad. No:61 D:4⟧
      ip: ⟦ip:85.105.61.240⟧
    basketItems:
    - name: ⟦keep:Defne Sabunu⟧
      category1: Kozmetik
- about: Telegram update
  path: /bot/getUpdates
  json:
    ok: true
    result:
    - update_id: 817263540
      message:
        message_id: 412
        from:
          id: 5182736490
          first_name: ⟦name:Bagus⟧
          username: ⟦either:bagus_w⟧
          language_code: id
        date: 1798471100
        location:
          latitude: '#⟦coordinates:-6.261493⟧'
          longitude: '#⟦coordinates:106.810600⟧'
- about: Square catalog
  path: /v2/catalog/object/W62U
  json:
    object:
      type: ITEM
      id: W62U
      version: 1798400112345
      item_data:
        name: ⟦keep:Earl Grey⟧
        description: Loose leaf, blended in ⟦keep:Santa Rosa⟧. Pairs with our ⟦keep:Victoria⟧ sponge.
        variations:
        - id: 2TZF
          item_variation_data:
            name: Large
            sku: 418-27-3645
            upc: ⟦keep:036000291452⟧
            price_money:
              amount: 450
              currency: USD
- about: Youzan trade
  path: /api/youzan.trade.get/4.0.0
  json:
    code: 200
    data:
      full_order_info:
        order_info:
          tid: ⟦keep:E20261228101500417⟧
          status_str: 待发货
        address_info:
          receiver_name: ⟦name:何嘉欣⟧
          receiver_tel: ⟦phone:13622817405⟧
          delivery_city: ⟦either:广州市⟧
          delivery_address: ⟦address:体育西路103号B座1806⟧
        remark_info:
          buyer_message: 不在家就给⟦name:老梁⟧
        orders:
        - title: ⟦keep:张小泉⟧菜刀
          num: 1
- about: Chargebee customer
  path: /api/v2/customers/AzZ81
  json:
    customer:
      id: AzZ81
      first_name: ⟦name:Aurélien⟧
      last_name: ⟦name:Marchetti⟧
      email: ⟦email:aurelien@atelier-brume.fr⟧
      company: ⟦keep:Atelier Brume⟧
      auto_collection: 'on'
      created_from_ip: ⟦ip:90.63.211.14⟧
      resource_version: 1798400918273
      cf_contact_compta: ⟦name:Sandrine⟧, ⟦phone:06 41 82 73 95⟧
      invoice_notes: Bon de commande ⟦keep:BC-2026-118⟧
