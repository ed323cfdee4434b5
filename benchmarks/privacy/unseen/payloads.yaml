- about: Intercom conversation
  path: /conversations/215480917
  json:
    type: conversation
    id: '215480917'
    created_at: 1798451200
    state: open
    source:
      type: conversation
      delivered_as: customer_initiated
      body: <p>Hi, ⟦name:Noor⟧ set up our account but she's left. Can you make me admin? I'm on ⟦phone:+44 7484 201 937⟧</p>
      author:
        type: user
        id: 65a1f0c2
        name: ⟦name:Edmund Achterberg⟧
        email: ⟦email:edmund@wrenandpike.com⟧
    conversation_parts:
      conversation_parts:
      - part_type: note
        body: <p>⟦name:Edmund⟧ is on ⟦keep:Scale⟧ annual, verify before changing</p>
        author:
          type: admin
          name: ⟦name:Caoimhe⟧
      total_count: 1
- about: Freshdesk ticket
  path: /api/v2/tickets/7731?include=requester
  json:
    id: 7731
    subject: Geyser not heating
    description_text: Installed last week at ⟦address:H.No 8-2-293, Road No 14⟧, still cold water. Contact my father Mr ⟦name:Narasimha Reddy⟧ on ⟦phone:9849217360⟧
    cc_emails:
    - ⟦email:swathi.r@rediffmail.com⟧
    priority: 2
    status: 2
    type: Service Request
    custom_fields:
      cf_model: ⟦keep:Bajaj New Shakti 15L⟧
      cf_serial: ⟦keep:2609481736⟧
    requester:
      id: 82004817263
      name: ⟦name:Harsha Reddy⟧
      mobile: null
    due_by: '2026-12-31T11:30:00Z'
- about: Salesforce case
  path: /services/data/v62.0/sobjects/Case/5008d00000Kq1
  json:
    attributes:
      type: Case
      url: /services/data/v62.0/sobjects/Case/5008d00000Kq1
    Id: 5008d00000Kq1
    CaseNumber: ⟦keep:00104827⟧
    SuppliedName: ⟦name:Roxanne Delgadillo⟧
    SuppliedEmail: ⟦email:rdelgadillo@mesavistahealth.org⟧
    SuppliedPhone: ⟦phone:(505) 884-2917⟧
    SuppliedCompany: ⟦keep:Mesa Vista Health⟧
    Subject: Scanner offline
    Description: Unit in the ⟦keep:St. Joseph⟧ wing is down. ⟦name:Vern⟧ in facilities already power cycled it.
    Origin: Web
    Status: Escalated
    Site_Contact__c: ⟦name:Vern Tsosie⟧
    Firmware__c: ⟦keep:5.2.0.17⟧
- about: ServiceNow incident
  path: /api/now/table/incident/9d38?sysparm_display_value=true
  json:
    result:
      number: ⟦keep:INC0048213⟧
      short_description: Cannot reach payroll share
      caller_id:
        display_value: ⟦name:Bronagh Tierney⟧
      assigned_to:
        display_value: ⟦name:Vikram Sethuraman⟧
      assignment_group:
        display_value: Service Desk L2
      location:
        display_value: ⟦keep:George House, Floor 3⟧
      cmdb_ci:
        display_value: LT-48213
      sys_created_by: ⟦either:btierney⟧
      work_notes: '2026-12-28 09:41:10 - ⟦name:Vikram Sethuraman⟧ (Work notes)

        Reset AD password to ⟦secret:Winter2026!⟧, user connecting from ⟦ip:81.174.22.140⟧'
      state: In Progress
      impact: 3 - Low
- about: Help Scout threads
  path: /v2/conversations/2718/threads
  json:
    _embedded:
      threads:
      - id: 8172635
        type: customer
        status: active
        body: The ⟦keep:Amelia⟧ print arrived creased. Could you resend to my studio, ⟦address:58 Gertrude St⟧?
        createdBy:
          id: 41827
          type: customer
          first: ⟦name:Tamsin⟧
          last: ⟦name:Orr⟧
          email: ⟦email:tamsinorr@bigpond.com⟧
          photoUrl: ⟦either:https://cdn.helpscout.net/customer-avatar/04.png⟧
        assignedTo:
          first: ⟦name:Jude⟧
          last: ⟦name:Park⟧
        createdAt: '2026-12-27T02:18:40Z'
- about: Gorgias message
  path: /api/tickets/99120/messages/5512
  json:
    id: 5512
    ticket_id: 99120
    channel: instagram-direct-message
    from_agent: false
    sender:
      id: 771823
      name: ⟦name:Kiki Montrose⟧
      firstname: ⟦name:Kiki⟧
    source:
      type: instagram-direct-message
      from:
        address: '17841400482736'
        name: ⟦either:kiki.makesup⟧
    body_text: is the ⟦keep:ruby woo⟧ dupe restocking?? my friend ⟦name:dani⟧ got the last one lol
    sent_datetime: '2026-12-26T21:03:12+00:00'
- about: Zoho Desk contact
  path: /api/v1/contacts/189200000041
  json:
    id: '189200000041'
    firstName: ⟦name:Abimbola⟧
    lastName: ⟦name:Sowande⟧
    secondaryEmail: ⟦email:bimbo.sowande@ymail.com⟧
    mobile: ⟦phone:0803 482 7719⟧
    street: ⟦address:12B Adeola Odeku Street⟧
    city: ⟦either:Lagos⟧
    title: Procurement Lead
    cf:
      cf_nin: ⟦national_id:48271936504⟧
      cf_preferred_branch: ⟦keep:Allen Avenue⟧
    customerHappiness:
      goodPercentage: '100'
    isSpam: false
- about: Pipedrive person
  path: /api/v2/persons/4418
  json:
    success: true
    data:
      id: 4418
      name: ⟦name:Kristjan Rebane⟧
      org_id: 912
      emails:
      - label: work
        value: ⟦email:kristjan@puidukoda.ee⟧
        primary: true
      phones:
      - label: mobile
        value: ⟦phone:+372 5648 2917⟧
        primary: true
      birthday: ⟦dob:1979-11-04⟧
      notes: Met at ⟦keep:Hannover Messe⟧. Decision is with his boss ⟦name:Maarika⟧.
      add_time: '2025-04-02T10:11:00Z'
- about: Dynamics contact
  path: /api/data/v9.2/contacts(41c2)
  json:
    '@odata.etag': W/"48217365"
    contactid: 41c2
    fullname: ⟦name:Solveig Brattli⟧
    emailaddress1: ⟦email:solveig.brattli@getmail.no⟧
    telephone1: ⟦phone:+47 918 27 364⟧
    address1_line1: ⟦address:Thereses gate 31 C⟧
    address1_city: ⟦either:Oslo⟧
    address1_latitude: '#⟦coordinates:59.92781⟧'
    address1_longitude: '#⟦coordinates:10.73204⟧'
    spousesname: ⟦name:Eirik⟧
    _ownerid_value@OData.Community.Display.V1.FormattedValue: ⟦name:Hanne Moe⟧
    statecode: 0
    versionnumber: 48217365
- about: Bitrix24 lead
  path: /rest/crm.lead.get?id=812
  json:
    result:
      ID: '812'
      TITLE: Кухня ⟦keep:Виктория⟧, замер
      NAME: ⟦name:Тимур⟧
      SECOND_NAME: ⟦name:Олегович⟧
      LAST_NAME: ⟦name:Вершинин⟧
      STATUS_ID: IN_PROCESS
      OPPORTUNITY: '184000.00'
      COMMENTS: Замер в субботу, ⟦address:Лесная 8-41⟧. Дома будет жена ⟦name:Катя⟧
      PHONE:
      - ID: '1904'
        VALUE_TYPE: MOBILE
        VALUE: ⟦phone:89217483016⟧
        TYPE_ID: PHONE
- about: kintone record
  path: /k/v1/record.json?app=14&id=382
  json:
    record:
      顧客名:
        type: SINGLE_LINE_TEXT
        value: ⟦name:宮崎 亮太⟧
      会社名:
        type: SINGLE_LINE_TEXT
        value: ⟦keep:株式会社中村製作所⟧
      連絡先:
        type: LINK
        value: ⟦phone:080-3817-4926⟧
      対応内容:
        type: MULTI_LINE_TEXT
        value: 請求書の再発行依頼。経理の⟦name:大塚⟧さんへ引き継ぎ済み。
      作成者:
        type: CREATOR
        value:
          code: ⟦either:k-ishii⟧
          name: ⟦name:石井 香織⟧
      $revision:
        type: __REVISION__
        value: '4'
- about: RD Station contact
  path: /platform/contacts/uuid:c2f3
  json:
    uuid: c2f3
    name: ⟦name:Heloísa Bittencourt⟧
    email: ⟦email:helo.bitt@terra.com.br⟧
    job_title: Sócia
    birthdate: ⟦dob:1984-02-16⟧
    personal_phone: ⟦phone:+55 48 99172-4836⟧
    city: ⟦either:Florianópolis⟧
    tags:
    - webinar
    - cliente
    cf_indicado_por: ⟦name:Nelson Tavares⟧
    cf_unidade: ⟦keep:João Pessoa⟧
    legal_bases:
    - category: communications
      type: consent
      status: granted
- about: Adyen notification
  path: /webhooks/adyen
  json:
    live: 'true'
    notificationItems:
    - NotificationRequestItem:
        eventCode: AUTHORISATION
        pspReference: ⟦keep:8836482719365041⟧
        merchantAccountCode: LottaHomeEU
        amount:
          currency: EUR
          value: 12900
        paymentMethod: sepadirectdebit
        additionalData:
          ownerName: ⟦name:K. Hartikainen⟧
          iban: ⟦iban:FI1315903000482716⟧
          shopperEmail: ⟦email:kaisa.hartikainen@elisanet.fi⟧
          shopperIP: ⟦ip:91.156.48.203⟧
          hmacSignature: ⟦either:coqCmt7IZ4Mn3RzQ⟧
        success: 'true'
- about: PayPal dispute
  path: /v1/customer/disputes/PP-D-48213
  json:
    dispute_id: PP-D-48213
    reason: MERCHANDISE_OR_SERVICE_NOT_RECEIVED
    status: WAITING_FOR_SELLER_RESPONSE
    dispute_amount:
      currency_code: USD
      value: '212.00'
    disputed_transactions:
    - seller_transaction_id: 3BC38643YC807283D
      buyer:
        name: ⟦name:Dwight Kaminski⟧
      seller:
        name: ⟦keep:Hank's Guitar Parts⟧
        merchant_id: 5U29WL78XSAEL
    messages:
    - posted_by: BUYER
      time_posted: '2026-12-19T15:02:11Z'
      content: Tracking says delivered but I live at ⟦address:1846 Birchwood Dr⟧ and the photo is not my porch. Asked my neighbor ⟦name:Sal⟧ too.
- about: Razorpay fund account
  path: /v1/fund_accounts/validations/fav_Pq81
  json:
    id: fav_Pq81
    entity: fund_account.validation
    fund_account:
      id: fa_Pq7z
      account_type: bank_account
      bank_account:
        name: ⟦name:Farzana Shaikh⟧
        bank_name: ⟦keep:HDFC Bank⟧
        ifsc: ⟦either:HDFC0000411⟧
        account_number: ⟦iban:50100482719365⟧
    status: completed
    amount: 100
    notes:
      pan: ⟦national_id:DKLPS8214R⟧
      store: ⟦keep:Lakshmi Nagar⟧
    results:
      account_status: active
      registered_name: ⟦name:FARZANA IQBAL SHAIKH⟧
    utr: ⟦keep:436311820457⟧
- about: M-Pesa confirmation
  path: /c2b/confirmation
  json:
    TransactionType: Pay Bill
    TransID: SLT82KQ1ZX
    TransTime: '20261229101522'
    TransAmount: '1850.00'
    BusinessShortCode: '600638'
    BillRefNumber: INV4418
    OrgAccountBalance: '491270.00'
    MSISDN: ⟦phone:254714829365⟧
    FirstName: ⟦name:Brian⟧
    MiddleName: ⟦name:Kipchumba⟧
    LastName: ⟦name:Rotich⟧
- about: Klarna order
  path: /ordermanagement/v1/orders/f3392f8b
  json:
    order_id: f3392f8b
    status: CAPTURED
    order_amount: 149900
    klarna_reference: K4MADNY1
    customer:
      date_of_birth: ⟦dob:1988-05-21⟧
      national_identification_number: ⟦national_id:880521-4825⟧
    billing_address:
      given_name: ⟦name:Linnéa⟧
      family_name: ⟦name:Ekström⟧
      street_address: ⟦address:Hornsgatan 104 lgh 1203⟧
      postal_code: ⟦either:117 26⟧
      phone: ⟦phone:+46704829173⟧
    order_lines:
    - name: ⟦keep:Astrid⟧ bordslampa
      reference: '7350048217365'
      quantity: 1
- about: Plaid transactions
  path: /transactions/sync
  json:
    added:
    - transaction_id: lPNjeW1nR6
      name: Zelle payment to ⟦name:Marcus Oduya⟧ 21847365
      amount: 60
      date: '2026-12-22'
      merchant_name: null
    - transaction_id: x8Kq2mWd04
      name: '⟦keep:TIM HORTONS⟧ #4418'
      amount: 7.42
      date: '2026-12-22'
      merchant_name: ⟦keep:Tim Hortons⟧
    - transaction_id: Rm71aZc9Ue
      name: ⟦keep:CHARLES SCHWAB⟧ TRANSFER
      amount: 500
      date: '2026-12-23'
      merchant_name: ⟦keep:Charles Schwab⟧
    next_cursor: ⟦either:tVUUL15lYQN5rBnf⟧
    has_more: false
- about: Wise recipient
  path: /v1/accounts/7001842
  json:
    id: 7001842
    profile: 1648273
    accountHolderName: ⟦name:Itzel Xochitl Barragán⟧
    currency: MXN
    country: MX
    type: mexican
    details:
      legalType: PRIVATE
      clabe: ⟦iban:012180004827193651⟧
      address:
        firstLine: ⟦address:Av. Coyoacán 1435, Depto 12⟧
        city: ⟦either:Ciudad de México⟧
        postCode: ⟦either:03100⟧
    active: true
    ownedByCustomer: false
- about: Xendit invoice
  path: /v2/invoices/676f1
  json:
    id: 676f1
    external_id: kelas-20261228-0417
    status: EXPIRED
    merchant_name: ⟦keep:Bimbel Kartini⟧
    amount: 750000
    description: SPP Januari untuk ⟦name:Raka Aditya⟧ kelas 8
    customer:
      given_names: ⟦name:Sri Wahyuni⟧
      mobile_number: ⟦phone:+6285729481736⟧
    payer_email: ⟦email:sriwahyuni77@yahoo.co.id⟧
    invoice_url: ⟦either:https://checkout.xendit.co/web/676f1⟧
    currency: IDR
- about: Authorize.Net request
  path: /xml/v1/request.api
  json:
    createTransactionRequest:
      merchantAuthentication:
        name: ⟦either:5KP3u95bQpv⟧
        transactionKey: ⟦secret:%16⟧
      refId: '482173'
      transactionRequest:
        transactionType: authCaptureTransaction
        amount: '318.50'
        payment:
          creditCard:
            cardNumber: ⟦card:6011208473619529⟧
            expirationDate: ⟦either:2029-06⟧
            cardCode: ⟦secret:731⟧
        poNumber: '4827193'
        billTo:
          firstName: ⟦name:Earl⟧
          lastName: ⟦name:Tibbets⟧
          address: ⟦address:4410 County Road 12⟧
          zip: ⟦either:36532⟧
        customerIP: ⟦ip:174.50.93.118⟧
- about: PayU order
  path: /api/v2_1/orders/WZHF5FF
  json:
    orders:
    - orderId: WZHF5FF
      extOrderId: ZAM/4418/2026
      customerIp: ⟦ip:31.0.84.219⟧
      description: Zamówienie w sklepie ⟦keep:Pan Tadeusz⟧
      totalAmount: '21900'
      status: COMPLETED
      buyer:
        email: ⟦email:j.niedzwiecka@wp.pl⟧
        phone: ⟦phone:604918273⟧
        firstName: ⟦name:Jolanta⟧
        lastName: ⟦name:Niedźwiecka⟧
        language: pl
      products:
      - name: Serwis kawowy ⟦keep:Zofia⟧
        unitPrice: '21900'
    status:
      statusCode: SUCCESS
- about: Qonto transactions
  path: /v2/transactions
  json:
    transactions:
    - transaction_id: lumen-4418-1-transaction-92
      amount: 1840.5
      side: debit
      operation_type: transfer
      label: ⟦name:Yasmine Belkacem⟧
      reference: Salaire décembre
      note: validé par ⟦name:Hugues⟧
      transfer:
        counterparty_account_number: ⟦iban:FR3410278060410002048173652⟧
        counterparty_account_number_format: IBAN
    - transaction_id: lumen-4418-1-transaction-93
      amount: 23.4
      side: debit
      operation_type: card
      label: ⟦keep:MARIE BLACHERE⟧
      card_last_digits: ⟦either:5528⟧
    meta:
      current_page: 1
- about: WooCommerce notes
  path: /wp-json/wc/v3/orders/7264/notes
  json:
  - id: 281
    author: WooCommerce
    date_created: '2026-12-21T16:46:41'
    note: Order status changed from Pending payment to Processing.
    customer_note: false
  - id: 282
    author: ⟦name:Philippa Crane⟧
    date_created: '2026-12-22T09:10:02'
    note: '⟦name:Moira⟧ rang, send to her work instead: ⟦address:Unit 5, 31 Dock Street⟧, ⟦either:Dundee⟧. ⟦phone:07810 552 946⟧'
    customer_note: false
  - id: 283
    author: WooCommerce
    date_created: '2026-12-22T14:00:19'
    note: Shipped via DPD ⟦keep:15504827193650⟧
    customer_note: true
- about: Amazon order address
  path: /orders/v0/orders/303-4827193-6501824
  json:
    payload:
      AmazonOrderId: ⟦keep:303-4827193-6501824⟧
      OrderStatus: Unshipped
      MarketplaceId: A1PA6795UKMFR9
      OrderTotal:
        CurrencyCode: EUR
        Amount: '47.98'
      ShippingAddress:
        Name: ⟦name:Dagmar Pflüger⟧
        AddressLine1: ⟦address:Schillerstr. 52⟧
        AddressLine2: bei ⟦name:Nowotny⟧
        City: ⟦either:Ludwigsburg⟧
        PostalCode: ⟦either:71638⟧
        Phone: ⟦phone:015204817362⟧
      BuyerInfo:
        BuyerEmail: ⟦email:k7x2m9q4w1@marketplace.amazon.de⟧
      IsPrime: false
- about: Etsy receipt
  path: /v3/application/shops/4182/receipts/3048271936
  json:
    receipt_id: 3048271936
    name: ⟦name:Autumn Reinhardt⟧
    first_line: ⟦address:207 Quail Run⟧
    formatted_address: '⟦name:Autumn Reinhardt⟧

      ⟦address:207 Quail Run⟧

      ⟦either:BOERNE, TX 78006⟧'
    message_from_buyer: need by the 15th if possible!
    is_gift: true
    gift_message: Welcome to the world, little ⟦name:Silas⟧! Love, Aunt ⟦name:Autumn⟧
    transactions:
    - title: Personalized ⟦keep:Peter Rabbit⟧ Blanket
      quantity: 1
      variations:
      - formatted_name: Personalization
        formatted_value: ⟦name:Silas James⟧
      - formatted_name: Color
        formatted_value: ⟦keep:Ivory⟧
- about: Shopee order detail
  path: /api/v2/order/get_order_detail
  json:
    request_id: a81c04e7
    response:
      order_list:
      - order_sn: ⟦keep:261228K4QW7M2B⟧
        region: VN
        order_status: READY_TO_SHIP
        buyer_username: ⟦either:meomeo_98⟧
        message_to_seller: Gọi anh ⟦name:Tuấn⟧ ⟦phone:0974182653⟧ nếu mình không nghe máy
        recipient_address:
          name: ⟦name:Đỗ Khánh Linh⟧
          phone: ⟦phone:84362817495⟧
          full_address: ⟦address:Số 9 ngõ 165 Cầu Giấy⟧, ⟦either:Hà Nội⟧
        item_list:
        - item_name: Bút bi ⟦keep:Thiên Long⟧ hộp 20
          item_id: 22841736509
        shipping_carrier: SPX Express
- about: Salla order
  path: /admin/v2/orders/48271936
  json:
    status: 200
    success: true
    data:
      id: 48271936
      reference_id: 61827354
      status:
        name: قيد التنفيذ
        slug: in_progress
      customer:
        first_name: ⟦name:ريم⟧
        last_name: ⟦name:الشهري⟧
        mobile: '#⟦phone:538172946⟧'
        mobile_code: '+966'
      shipping:
        company: ⟦keep:سمسا⟧
        address:
          shipping_address: ⟦address:4127 شارع الأمير سلطان⟧، ⟦either:جدة⟧
          geo_coordinates:
            lat: '#⟦coordinates:21.60482⟧'
            lng: '#⟦coordinates:39.14317⟧'
      items:
      - name: عطر ⟦keep:ليلى⟧ 100 مل
- about: Coupang order sheet
  path: /v2/providers/openapi/apis/api/v4/vendors/A0004/ordersheets
  json:
    code: 200
    message: OK
    data:
    - shipmentBoxId: 642538970006401
      orderId: 22000048271936
      orderer:
        name: ⟦name:한지우⟧
        safeNumber: ⟦phone:0502-4817-2936⟧
      receiver:
        name: ⟦name:한명숙⟧
        addr1: ⟦either:부산광역시 수영구⟧ ⟦address:광안해변로 219⟧
        addr2: ⟦address:702호⟧
        postCode: ⟦either:48303⟧
      parcelPrintMessage: 문 앞에 놓아주세요
      orderItems:
      - vendorItemName: ⟦keep:정관장⟧ 홍삼정 240g
      deliveryCompanyName: CJ 대한통운
      invoiceNumber: ⟦keep:648271936501⟧
- about: Magento product
  path: /rest/V1/products/JK-4418
  json:
    id: 2041
    sku: JK-4418
    name: ⟦keep:Olivia 1/4 Zip Jacket⟧
    price: 77
    type_id: simple
    custom_attributes:
    - attribute_code: description
      value: <p>Designed with ⟦keep:Harris Tweed⟧ trim. Fits true to size.</p>
    - attribute_code: manufacturer
      value: ⟦keep:Ted Baker⟧
    - attribute_code: ean
      value: ⟦keep:5059508482716⟧
    - attribute_code: dimensions
      value: ⟦keep:30.50, 22.25⟧
    updated_at: '2026-12-01 08:15:44'
- about: bol return
  path: /retailer/returns/86123452
  json:
    returnId: '86123452'
    fulfilmentMethod: FBR
    returnItems:
    - rmaId: '60283607'
      orderId: ⟦keep:4182736590⟧
      ean: '8710103482716'
      title: ⟦keep:Philips Senseo⟧ Select
      returnReason:
        mainReason: Artikel is defect
        customerComments: Lekt water. Was een cadeau voor mijn moeder ⟦name:Truus⟧, graag omruilen.
      customerDetails:
        salutation: MALE
        firstName: ⟦name:Daan⟧
        surname: ⟦name:Oosterhuis⟧
        streetName: ⟦address:Vondellaan⟧
        houseNumber: ⟦address:126⟧
        zipCode: ⟦either:3521GH⟧
- about: DHL tracking
  path: /track/shipments?trackingNumber=00340434482719365012
  json:
    shipments:
    - id: ⟦keep:00340434482719365012⟧
      service: parcel-de
      status:
        timestamp: '2026-12-23T12:41:00'
        statusCode: delivered
        description: Die Sendung wurde beim Nachbarn ⟦name:Schimanek⟧, ⟦address:Lindenweg 4⟧, abgegeben.
      details:
        product:
          productName: DHL PAKET
        proofOfDelivery:
          signed:
            name: ⟦name:Schimanek⟧
        weight:
          value: 2.4
          unitText: kg
      events:
      - location:
          address:
            addressLocality: ⟦keep:Hagen⟧
        description: Die Sendung wurde im Paketzentrum bearbeitet.
- about: Delhivery manifest
  path: /api/cmu/create.json
  json:
    shipments:
    - name: ⟦name:Debolina Ghosh⟧
      add: ⟦address:41/2A Hindustan Park, 2nd floor⟧, near ⟦keep:Gariahat⟧ crossing
      pin: ⟦either:700029⟧
      city: ⟦either:Kolkata⟧
      phone: ⟦phone:9830472816⟧
      order: OD48271936
      payment_mode: COD
      cod_amount: '1299'
      products_desc: ⟦keep:Anarkali⟧ kurta set
      seller_name: ⟦keep:Meera Textiles⟧
      hsn_code: '62044220'
      waybill: ⟦keep:1490810482716⟧
    pickup_location:
      name: Surat WH
- about: Onfleet task
  path: /api/v2/tasks/kc8SS1
  json:
    id: kc8SS1
    shortId: 8f983639
    state: 3
    notes: Buzz ⟦name:Okafor⟧, lockbox code ⟦secret:8812⟧. Dog is friendly.
    destination:
      location:
      - '#⟦coordinates:-122.27168⟧'
      - '#⟦coordinates:37.82944⟧'
      address:
        number: ⟦address:3871⟧
        street: ⟦address:Shafter Avenue⟧
        city: ⟦either:Oakland⟧
    recipients:
    - name: ⟦name:Lenore Okafor⟧
      phone: ⟦phone:+15104829173⟧
    completionDetails:
      success: true
      notes: handed to son, ⟦name:theo⟧
      distance: 4182.7
- about: Lalamove order
  path: /v3/orders/1482719365012
  json:
    data:
      orderId: '1482719365012'
      status: PICKED_UP
      priceBreakdown:
        total: '184'
        currency: PHP
      stops:
      - coordinates:
          lat: ⟦coordinates:14.63281⟧
          lng: ⟦coordinates:121.04417⟧
        address: ⟦address:28 Scout Rallos St⟧, ⟦either:Quezon City⟧
        name: ⟦name:Cherry Ann Tolentino⟧
        phone: ⟦phone:+639284817365⟧
        remarks: Green gate, hanapin si Kuya ⟦name:Jun⟧
      driverId: '80557'
      metadata:
        branch: ⟦keep:Tomas Morato⟧
- about: Okta user
  path: /api/v1/users?activate=true
  json:
    profile:
      firstName: ⟦name:Isaiah⟧
      lastName: ⟦name:Greenleaf⟧
      nickName: ⟦name:Zay⟧
      login: ⟦email:isaiah.greenleaf@corvidlabs.com⟧
      mobilePhone: ⟦phone:404-718-2953⟧
      department: Customer Care
      manager: ⟦name:Paloma Reyes-Whitt⟧
      employeeNumber: ⟦either:104827⟧
      organization: ⟦keep:Corvid Labs⟧
    credentials:
      password:
        value: ⟦secret:%14⟧
      recovery_question:
        question: What was your first car?
        answer: ⟦secret:blue civic⟧
    groupIds:
    - 00g1emaKYZTWRYYRRTSK
- about: Entra sign-in
  path: /v1.0/auditLogs/signIns/66ea54eb
  json:
    id: 66ea54eb
    createdDateTime: '2026-12-28T06:12:55Z'
    userDisplayName: ⟦name:Van Wyk, Annelize⟧
    userPrincipalName: ⟦email:annelize.vanwyk@karoofreight.co.za⟧
    appDisplayName: Office 365 Exchange Online
    ipAddress: ⟦ip:102.132.48.217⟧
    status:
      errorCode: 50126
      failureReason: Invalid username or password.
    deviceDetail:
      operatingSystem: Windows10
      browser: Edge ⟦keep:131.0.2903.86⟧
    location:
      city: ⟦either:George⟧
      countryOrRegion: ZA
      geoCoordinates:
        latitude: '#⟦coordinates:-33.96302⟧'
        longitude: '#⟦coordinates:22.46173⟧'
- about: Cognito user
  path: /cognito-idp/AdminGetUser
  json:
    Username: 7d8ca528-4931-4254-9273-ea5ee853f271
    UserAttributes:
    - Name: given_name
      Value: ⟦name:Ottavia⟧
    - Name: family_name
      Value: ⟦name:Lo Presti⟧
    - Name: birthdate
      Value: ⟦dob:1996-10-02⟧
    - Name: phone_number
      Value: ⟦phone:+393284817265⟧
    - Name: custom:codice_fiscale
      Value: ⟦national_id:LPRTTV96R42G273U⟧
    - Name: custom:plan
      Value: ⟦keep:Leonardo⟧
    UserCreateDate: 1741027200.418
    Enabled: true
    UserStatus: CONFIRMED
- about: Veriff decision
  path: /v1/sessions/12df6045/decision
  json:
    status: success
    verification:
      id: 12df6045
      code: 9102
      status: declined
      reason: Document expired
      person:
        firstName: ⟦name:ANDREEA IOANA⟧
        lastName: ⟦name:MUNTEANU⟧
        dateOfBirth: ⟦dob:1990-06-11⟧
        idNumber: ⟦national_id:2900611124825⟧
        nationality: RO
      document:
        type: ID_CARD
        number: ⟦national_id:CJ482719⟧
        validUntil: '2026-06-11'
      vendorData: usr_48213
    technicalData:
      ip: ⟦ip:188.27.131.64⟧
- about: WhatsApp webhook
  path: /webhooks/whatsapp
  json:
    object: whatsapp_business_account
    entry:
    - id: '102290129340398'
      changes:
      - field: messages
        value:
          messaging_product: whatsapp
          metadata:
            display_phone_number: ⟦either:5116408200⟧
            phone_number_id: '106540352242922'
          contacts:
          - profile:
              name: ⟦name:Milagros Quispe⟧
            wa_id: ⟦phone:51948271365⟧
          messages:
          - from: ⟦phone:51948271365⟧
            id: wamid.HBgLNTE5
            timestamp: '1798462210'
            type: text
            text:
              body: srta mi dni es ⟦national_id:45827193⟧, recojo en la tienda de ⟦keep:San Isidro⟧ o puede ir mi esposo ⟦name:wilmer⟧?
- about: Feishu user
  path: /open-apis/contact/v3/users/ou_7dab
  json:
    code: 0
    msg: success
    data:
      user:
        open_id: ou_7dab
        name: ⟦name:唐雨桐⟧
        en_name: ⟦name:Rain Tang⟧
        email: ⟦email:tangyutong@qinglan-tech.cn⟧
        mobile: ⟦phone:+8618621748395⟧
        city: ⟦either:上海⟧
        work_station: F3-A12
        job_title: 客服主管
        join_time: 1693526400
        description: 休假至1月5日，急事找⟦name:陈浩⟧
        status:
          is_activated: true
- about: Aircall call
  path: /v1/calls/812734
  json:
    call:
      id: 812734
      direction: inbound
      status: done
      duration: 412
      raw_digits: ⟦phone:+34 622 48 17 93⟧
      user:
        id: 456
        name: ⟦name:Arantxa Goikoetxea⟧
      number:
        name: Soporte ⟦keep:Santiago⟧
        digits: ⟦either:+34 910 48 27 00⟧
      comments:
      - id: 735
        content: llama ⟦name:paco⟧ de parte de su madre, NIE ⟦national_id:Y4827193J⟧, quiere baja del contrato ⟦keep:77-418203⟧
      tags:
      - name: Baja
- about: Chatwoot messages
  path: /api/v1/accounts/3/conversations/914/messages
  json:
    meta:
      labels:
      - fatura
      contact:
        id: 2210
        name: ⟦name:Oğuzhan Bilgin⟧
        phone_number: ⟦phone:+905428173649⟧
    payload:
    - id: 48211
      content: modem ⟦keep:Keenetic Hero⟧ ama bağlanmıyor, pppoe şifrem ⟦secret:oguz1907⟧ doğru mu
      message_type: 0
      private: false
      created_at: 1798455100
    - id: 48212
      content: Merhaba ⟦name:Oğuzhan⟧ Bey, hemen kontrol ediyorum.
      message_type: 1
      private: false
      sender:
        available_name: ⟦name:Deniz⟧
        type: user
- about: Mailgun event
  path: /v3/mg.fernshop.com/events
  json:
    items:
    - event: failed
      id: pl271FzxTTmGRW8Uj3dUWw
      timestamp: 1798440012.418
      severity: permanent
      recipient: ⟦email:w.kariuki@safarimail.co.ke⟧
      message:
        headers:
          to: ⟦name:Wambui Kariuki⟧ <⟦email:w.kariuki@safarimail.co.ke⟧>
          from: ⟦keep:Fern & Ivy⟧ <⟦either:orders@fernshop.com⟧>
          subject: ⟦name:Wambui⟧, your order ⟦keep:10482⟧ has shipped
          message-id: ⟦either:20261228.4f1a@mg.fernshop.com⟧
        size: 18273
      delivery-status:
        code: 552
        message: ⟦keep:5.2.2⟧ Mailbox full
- about: Statuspage incident
  path: /v1/pages/kctbh9/incidents/p31zjt
  json:
    id: p31zjt
    name: Delayed replies from ⟦keep:Ada⟧ assistant
    status: monitoring
    impact: minor
    components:
    - name: ⟦keep:São Paulo⟧ edge
      status: degraded_performance
    - name: ⟦keep:Kafka⟧ ingest
      status: operational
    incident_updates:
    - status: monitoring
      body: Agent ⟦keep:10.12.4.1⟧ has been rolled back. About ⟦keep:1 284 500⟧ queued events are being replayed.
      created_at: '2026-12-29T08:30:00Z'
    shortlink: https://stspg.io/p31zjt
