- about: LiveChat chat
  path: /v3.5/agent/action/get_chat
  json: {agent_name: ⟦name:Tom Ward⟧, visitor_name: ⟦name:Ilse Brouwer⟧, group_name: ⟦keep:Sales Europe⟧}
- about: Graph drive item
  path: /v1.0/me/drive/items/7
  json: {name: Budget.xlsx, createdBy: {user: {displayName: ⟦name:Megan Bowen⟧}, application: {displayName: ⟦keep:Power Automate⟧}}}
- about: Twilio call
  path: /2010-04-01/Calls/CA1
  json: {CallerName: "⟦name:OKAFOR,CHIDI⟧", From: "⟦phone:+14155552671⟧", CallStatus: ringing}
- about: WhatsApp hook
  path: /webhook
  json: {contacts: [{profile: {name: ⟦name:Thandiwe⟧}, wa_id: "⟦phone:27821234567⟧"}], metadata: {verified_name: ⟦keep:Jasper Market⟧}}
- about: CyberSource reply
  path: /pay
  json: {req_bill_to_forename: ⟦name:Noreen⟧, billTo_surname: ⟦name:Gallagher⟧, req_card_type_name: Visa}
- about: Asaas charge
  path: /v3/payments/1
  json: {pagador: {nome: ⟦name:Thiago Albuquerque⟧}, produto: {nome: ⟦keep:Plano Ouro⟧}, nomeFantasia: ⟦keep:Casa Bela⟧}
- about: Plaid transfer
  path: /transactions/get
  json: {payment_meta: {payee: ⟦name:MARIA L GONZALEZ⟧, by_order_of: ⟦name:PETER HOLM⟧}, merchant_name: ⟦keep:Tim Hortons⟧}
- about: GoCardless bank data
  path: /api/v2/accounts/1/transactions
  json: {debtorName: ⟦name:JAN KOWALSKI⟧, creditorName: ⟦keep:Stadtwerke Bonn GmbH⟧, ultimateDebtor: ⟦name:ANNA KOWALSKA⟧}
- about: FedEx track
  path: /track/v1/trackingnumbers
  json: {deliveryDetails: {receivedByName: ⟦name:J.MORALES⟧, signedByName: ⟦name:R.PATEL⟧}, serviceName: ⟦keep:Priority Overnight⟧}
- about: Delhivery waybill
  path: /api/v1/packages
  json: {Consignee: {Name: ⟦name:Saurabh Tiwari⟧}, PickupLocation: ⟦keep:Surat Hub⟧, RecievedBy: ⟦name:Pooja⟧}
- about: Jira changelog
  path: /rest/api/3/issue/1/changelog
  json: {items: [{field: assignee, fromString: ⟦name:Mia Krystof⟧, toString: ⟦name:Emeka Obi⟧}, {field: status, toString: ⟦keep:In Progress⟧}]}
- about: ServiceNow incident
  path: /api/now/table/incident
  json: {caller_id: {display_value: ⟦name:Beth Anglin⟧}, assignment_group: {display_value: ⟦keep:Service Desk⟧}, opened_by: {display_value: ⟦name:Rustam Yusupov⟧}}
- about: Salesforce opportunity
  path: /services/data/v60.0/query
  json: {records: [{Name: ⟦keep:Edge Emergency Generator⟧, Sales_Rep__c: ⟦name:Laura Jimenez⟧, Account: {Name: ⟦keep:Dickenson plc⟧}, LastModifiedBy: {Name: ⟦name:Oyelaran Tunde⟧}}]}
- about: Pipedrive deal
  path: /v1/deals/1
  json: {title: Spring order, person_name: ⟦name:Kaisa Rebane⟧, org_name: ⟦keep:Martin Marietta⟧, owner_name: ⟦name:Priit Tamm⟧}
- about: Zoho lead
  path: /crm/v6/Leads/1
  json: {Modified_By: {name: ⟦name:Patricia Boyle⟧}, Layout: {name: Standard}, Referred_By: ⟦name:Karthik Raman⟧, Company: ⟦keep:Morgan Stanley⟧}
- about: Bitrix24 task
  path: /rest/tasks.task.get
  json: {responsible: {name: ⟦name:Ирина Соколова⟧}, group: {name: ⟦keep:Отдел продаж⟧}}
- about: amoCRM lead
  path: /api/v4/leads/1
  json: {custom_fields_values: [{field_name: Decision maker, values: [{value: ⟦name:Pavel Novak⟧}]}, {field_name: Source, values: [{value: ⟦keep:Trade Show⟧}]}]}
- about: Typeform answer
  path: /forms/1/responses
  json: {answers: [{question: "What is your name?", answer: ⟦name:Folake Adeyemi⟧}, {question: Favourite shop, answer: ⟦keep:Ralph Lauren⟧}]}
- about: Shopify line item
  path: /admin/api/orders/1.json
  json: {line_items: [{name: ⟦keep:Alice Dress⟧, vendor: ⟦keep:Calvin Klein⟧, properties: [{name: Gift recipient, value: ⟦name:Hannah Lindqvist⟧}]}]}
- about: WooCommerce review
  path: /wp-json/wc/v3/products/reviews
  json: {reviewer: ⟦name:Claudio Sanches⟧, product_name: ⟦keep:Oliver Chair⟧, rating: 5}
- about: Mattermost post
  path: /api/v4/posts/1
  json: {sender_name: ⟦name:Yuki Tanabe⟧, channel_display_name: ⟦keep:Town Square⟧}
- about: Teams message
  path: /v1.0/chats/1/messages
  json: {mentions: [{mentionText: ⟦name:Alex Wilber⟧}], from: {user: {displayName: ⟦name:Adele Vance⟧}}}
- about: Telegram forward
  path: /bot/getUpdates
  json: {forward_sender_name: ⟦name:Dmytro Bondar⟧, author_signature: ⟦name:Olena Shevchenko⟧, chat: {title: ⟦keep:Kyiv Runners⟧}}
- about: LINE profile
  path: /v2/bot/profile/U1
  json: {displayName: ⟦name:山田太郎⟧, language: ja}
- about: Feishu approval
  path: /open-apis/approval/v4/instances/1
  json: {approval_name: ⟦keep:请假申请⟧, approver_name: ⟦name:王小明⟧}
- about: Toss payment
  path: /v1/payments/1
  json: {orderName: ⟦keep:토스 티셔츠⟧, virtualAccount: {depositorName: ⟦name:김민수⟧}}
- about: M-Pesa result
  path: /b2c/result
  json: {ResultParameter: [{Key: ReceiverPartyPublicName, Value: ⟦name:Wanjiku Kamau⟧}, {Key: Channel, Value: ⟦keep:Pay Bill⟧}]}
- about: Paystack resolve
  path: /bank/resolve
  json: {data: {account_name: ⟦name:ADEBAYO OLUWASEUN⟧, bank_name: ⟦keep:Access Bank⟧}}
- about: Mollie payment
  path: /v2/payments/1
  json: {details: {consumerName: ⟦name:T. de Vries⟧}, description: Order 12}
- about: iyzico basket
  path: /payment/auth
  json: {contactName: ⟦name:Ayşe Yılmaz⟧, basketItems: [{name: ⟦keep:Deri Cüzdan⟧}]}
- about: Onfido report
  path: /v3.6/reports/1
  json: {name: document, properties: {name_on_document: ⟦name:SARAH JANE CONNOR⟧, issuing_authority: ⟦keep:HM Passport Office⟧}}
- about: Keycloak group
  path: /admin/realms/a/groups/1
  json: {name: ⟦keep:Site Admins⟧, attributes: {lead: [⟦name:Henrik Dahl⟧]}}
- about: LDAP entry
  path: /directory/entry
  json: {cn: ⟦name:Barbara Jensen⟧, sn: ⟦name:Jensen⟧, ou: ⟦keep:Product Development⟧}
- about: PagerDuty incident
  path: /incidents/1
  json: {assignments: [{assignee: {summary: ⟦name:Earline Greenholt⟧, type: user_reference}}], service: {summary: ⟦keep:Mail Service⟧}}
- about: Calendly event
  path: /scheduled_events/1
  json: {name: ⟦keep:Discovery Call⟧, event_memberships: [{user_name: ⟦name:John Meade⟧}], invitee_name: ⟦name:Noor Haddad⟧}
- about: Zoom meeting
  path: /v2/report/meetings/1
  json: {topic: ⟦keep:Weekly Sync⟧, host_name: ⟦name:Jill Chill⟧, dept: ⟦keep:Human Resources⟧}
- about: Onfleet task
  path: /api/v2/tasks/1
  json: {worker_name: ⟦name:Andre Silva⟧, hub_name: ⟦keep:Santa Clara⟧, team_name: ⟦keep:Victoria North⟧}
- about: Lalamove order
  path: /v3/orders/1
  json: {driver: {name: ⟦name:Somchai Wongsa⟧}, stops: [{poc: ⟦name:Kevin Lau⟧}], city_name: ⟦keep:George Town⟧}
- about: Gorgias ticket
  path: /api/tickets/1
  json: {source: {from: {name: ⟦name:Steve Frizeli⟧}}, assignee_team: {name: ⟦keep:Tier Two⟧}, integration: {name: ⟦keep:Maya Store⟧}}
- about: Freshservice asset
  path: /api/v2/assets/1
  json: {name: ⟦keep:Dell Latitude⟧, used_by_name: ⟦name:Andrea Ricci⟧, location_name: ⟦keep:Charlotte Office⟧}
- about: Dropbox Sign file
  path: /v3/files/1
  json: {name: ⟦keep:Master Agreement⟧, full_name: ⟦name:Ngozi Eze⟧, signer_name: ⟦name:Jack Moreau⟧}
- about: GitHub repository
  path: /repos/a/b
  json: {name: widgets, full_name: acme/widgets, license: {name: ⟦keep:MIT License⟧}}
- about: GitLab commit
  path: /api/v4/projects/1/repository/commits
  json: {title: Fix build, committer_name: ⟦name:Zoltan Fekete⟧, stage_name: ⟦keep:Unit Tests⟧}
- about: Xero invoice
  path: /api.xro/2.0/Invoices/1
  json: {Contact: {Name: ⟦keep:Ridgeway University⟧}, AttentionTo: ⟦name:Bruce Tane⟧, BrandingTheme: {Name: Standard}}
- about: QuickBooks time
  path: /v3/company/1/timeactivity/1
  json: {EmployeeRef: {value: "55", name: ⟦name:Emily Platt⟧}, ItemRef: {name: ⟦keep:Garden Design⟧}, CustomerRef: {name: ⟦keep:Cool Cars Inc⟧}}
- about: Fortnox invoice
  path: /3/invoices/1
  json: {OurReference: ⟦name:Erik Sandberg⟧, YourReference: ⟦name:Karin Nyberg⟧, TermsOfDelivery: ⟦keep:Ex Works⟧}
- about: sevDesk voucher
  path: /api/v1/Voucher/1
  json: {ansprechpartner: ⟦name:Jürgen Albrecht⟧, sachbearbeiter: ⟦name:Sabine Krüger⟧, firma: ⟦keep:Robert Bosch GmbH⟧}
- about: Colissimo label
  path: /sls/generateLabel
  json: {nomDestinataire: ⟦name:Camille Roux⟧, nomProduit: ⟦keep:Colissimo Domicile⟧, nomRelais: ⟦keep:Tabac du Centre⟧}
- about: Facturama CFDI
  path: /3/cfdis
  json: {Receptor: {Nombre: ⟦name:XOCHILT CASAS CHAVEZ⟧}, nombre_vendedor: ⟦name:Luis Ortega⟧, nombre_sucursal: ⟦keep:San Pedro⟧}
- about: Midtrans payout
  path: /api/v1/payouts
  json: {nama_penerima: ⟦name:Budi Santoso⟧, nama_bank: ⟦keep:Bank Mandiri⟧}
- about: GHN order
  path: /v2/shipping-order/detail
  json: {to_name: ⟦name:Nguyễn Văn An⟧, from_name: ⟦keep:TinTest Shop⟧, return_name: ⟦name:Trần Thị Mai⟧}
- about: Amadeus hotel
  path: /v2/booking/hotel-orders
  json: {hotel: {name: ⟦keep:Lord Nelson⟧}, lead_pax: ⟦either:MR⟧ ⟦name:BOB SMITH⟧, room_name: ⟦keep:King Suite⟧}
- about: Greenhouse scorecard
  path: /v1/scorecards/1
  json: {interview: ⟦keep:Phone Screen⟧, interviewer: {name: ⟦name:Carl Buddha⟧}, recruiter_name: ⟦name:Imani Njoroge⟧, office: {name: ⟦keep:San Diego⟧}}
- about: Airtable row
  path: /v0/app1/Deals
  json: {fields: {Account Executive: ⟦name:Grace Liu⟧, Stage: ⟦keep:Closed Won⟧, Champion: ⟦name:Daniel Okoro⟧}}
- about: monday item
  path: /v2
  json: {column_values: [{id: person, type: people, text: ⟦name:Noa Levi⟧}, {id: status, text: ⟦keep:Working On It⟧}]}
- about: Sheets values
  path: /v4/spreadsheets/1/values/A1
  json: {values: [[Name, Plan], [⟦name:Alexandra Hill⟧, ⟦keep:Team Plus⟧], [⟦name:Tariq Aziz⟧, Free]]}
- about: Trustpilot review
  path: /v1/reviews/1
  json: {consumer: {displayName: ⟦name:Mette Holm⟧}, businessUnit: {displayName: ⟦keep:Thomas Cook⟧}}
- about: Slack bot
  path: /api/conversations.history
  json: {bot_profile: {name: ⟦keep:Deploy Bot⟧}, attachments: [{author_name: ⟦keep:GitHub Actions⟧, fields: [{title: Requested by, value: ⟦name:Sam Whitlock⟧}]}]}
- about: Help Scout thread
  path: /v2/conversations/1
  json: {mailbox: {name: ⟦keep:Customer Care⟧, email: ⟦either:care@shop.example⟧}, closedByName: ⟦name:Vernon Bear⟧, from: ⟦keep:Billing Team⟧}
- about: Square location
  path: /v2/locations/1
  json: {location: {name: ⟦keep:Grant Park⟧, phone_number: "⟦either:+1 404 555 0142⟧", business_name: ⟦keep:Jet Fuel Coffee⟧}, cashier: ⟦name:Rosa Diaz⟧}
- about: Chatwoot conversation
  path: /api/v1/conversations/1
  json: {meta: {assignee: {available_name: ⟦name:Pranav Raj⟧}}, inbox_name: ⟦keep:Acme Website⟧, last_replier_name: ⟦name:Sojan Jose⟧}
- about: Kayako case
  path: /api/v1/cases/1
  json: {last_public_channel: MAIL, last_completed_by: {full_name: ⟦name:Simon Blackhouse⟧}, sla: {name: ⟦keep:Gold Standard⟧}}
- about: Aircall call
  path: /v1/calls/1
  json: {number: {name: ⟦keep:French Office⟧}, transferred_to: {name: ⟦name:Margaux Petit⟧}, teams: [{name: ⟦keep:Global Sales⟧}]}
- about: Gong call
  path: /v2/calls/extensive
  json: {parties: [{name: ⟦name:Deshawn White⟧, affiliation: External}], speakerName: ⟦name:Lior Ben Ami⟧, trackers: [{name: ⟦keep:Pricing Talk⟧}]}
- about: Copper opportunity
  path: /v1/opportunities/1
  json: {name: ⟦keep:Sabre Renewal⟧, primary_contact_name: ⟦name:Jim Halpert⟧, company_name: ⟦keep:Dunder Mifflin⟧, pipeline_name: ⟦keep:New Business⟧}
- about: Wise transfer
  path: /v1/transfers/1
  json: {counterparty: {name: ⟦name:Ieva Kalnina⟧}, originator: {name: {fullName: ⟦name:Kwame Asante⟧}}, bankName: ⟦keep:Wells Fargo⟧}
- about: Starling feed
  path: /api/v2/feed
  json: {feedItems: [{counterPartyName: ⟦either:MRS⟧ ⟦name:E THORNTON⟧}, {counterPartyName: ⟦keep:Pret A Manger⟧}, {counterPartyName: ⟦keep:Marks Spencer⟧}]}
- about: Pix transfer
  path: /pix/v2/1
  json: {favorecido: {nome: ⟦name:JOSE CARLOS DA SILVA⟧}, instituicao: {nome: ⟦keep:Banco Inter⟧}}
- about: Cashfree verification
  path: /verification/bank-account
  json: {name_at_bank: ⟦name:BHARATHKUMAR S⟧, branch: ⟦keep:Anna Nagar⟧, registered_name: ⟦name:RAHUL SHARMA⟧}
- about: Veriff decision
  path: /v1/sessions/1/decision
  json: {verification: {additionalVerifiedData: {matchedName: ⟦name:Kadri Saar⟧}, document: {issuedBy: ⟦keep:Home Office⟧}}}
- about: Checkr report
  path: /v1/reports/1
  json: {records: [{defendant: ⟦name:John Alfred Smith⟧, court_name: ⟦keep:Harris County Court⟧, judge: ⟦name:Lina Hidalgo⟧}]}
- about: UPS track
  path: /api/track/v1/details/1
  json: {deliveryInformation: {receivedBy: ⟦name:MCKINNEY⟧, location: ⟦keep:Front Door⟧}, accessPoint: {name: ⟦keep:Joe Corner Store⟧}}
- about: InPost shipment
  path: /v1/shipments/1
  json: {receiver: {name: ⟦name:Agnieszka Wrona⟧}, point: {name: ⟦keep:Paczkomat Centrum⟧}, courier_name: ⟦name:Marek Zielinski⟧}
- about: Bringg order
  path: /tasks/1
  json: {way_points: [{name: ⟦name:Omar Khalil⟧, phone: "⟦phone:+971501234567⟧"}, {name: ⟦keep:Marina Mall⟧, phone: "⟦either:+97143334444⟧"}]}
- about: Etsy receipt
  path: /v3/application/receipts/1
  json: {name: ⟦name:Bronwyn Teague⟧, first_line: ⟦address:12 Kiln Road⟧, city: Leeds, gift_sender: ⟦name:Auntie Jo⟧, shop_name: ⟦keep:Molly Makes⟧}
- about: Toast order
  path: /orders/v2/orders/1
  json: {server: {name: ⟦name:Kelly Nguyen⟧}, tabName: ⟦name:Marcus⟧, diningOption: {name: ⟦keep:Dine In⟧}, selections: [{displayName: ⟦keep:Caesar Salad⟧}]}
- about: Mindbody class
  path: /public/v6/class/classes
  json: {Staff: {Name: ⟦name:Jenna Wolfe⟧}, ClassDescription: {Name: ⟦keep:Power Yoga⟧}, SubstituteName: ⟦name:Anouk Visser⟧}
- about: Guesty reservation
  path: /v1/reservations/1
  json: {listing: {nickname: ⟦keep:Ocean View⟧, title: ⟦keep:Villa Rosa⟧}, cleanerName: ⟦name:Luz Marquez⟧, bookerName: ⟦name:Felix Brandt⟧}
- about: FHIR encounter
  path: /fhir/Encounter/1
  json: {subject: {display: ⟦name:Peter Chalmers⟧}, participant: [{individual: {display: ⟦either:Dr⟧ ⟦name:Adam Careful⟧}}], serviceProvider: {display: ⟦keep:Burgers Medical Center⟧}}
- about: Clio matter
  path: /api/v4/matters/1
  json: {responsible_attorney: {name: ⟦name:Harvey Osei⟧}, practice_area: {name: ⟦keep:Family Law⟧}, client: {name: ⟦keep:Baker Hughes⟧, type: Company}}
- about: Rocket.Chat message
  path: /api/v1/chat.getMessage
  json: {u: {name: ⟦name:Rodrigo Nascimento⟧, username: rn12}, room: {fname: ⟦keep:General Chat⟧}}
- about: Viber callback
  path: /hook
  json: {sender: {name: ⟦name:Oksana⟧}, chat_hostname: SN-1, bot_name: ⟦keep:Nova Poshta⟧}
- about: DingTalk robot
  path: /robot/callback
  json: {senderNick: ⟦name:刘洋⟧, conversationTitle: ⟦keep:项目讨论⟧, operatorName: ⟦name:陈静⟧, deptName: ⟦keep:高管层⟧}
- about: kintone record
  path: /k/v1/record.json
  json: {record: {作成者: {type: CREATOR, value: {name: ⟦name:佐藤 昇⟧}}, 会社名: {value: ⟦keep:山田商事⟧}}}
- about: Gusto payroll
  path: /v1/payrolls/1
  json: {contractor_name: ⟦name:Ayodele Bankole⟧, earning_name: ⟦keep:Holiday Bonus⟧, dependents: [{name: ⟦name:Timmy Bankole⟧}], work_location: {name: ⟦keep:Palo Alto⟧}}
