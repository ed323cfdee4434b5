- about: dishwasher third visit
  text: 'This is the THIRD time I''ve taken a day off for your technician. ⟦name:Randy⟧ came on the 9th and said it was the pump, then nobody ordered the pump. It''s a ⟦keep:Fisher & Paykel⟧, model ⟦keep:DD24DAX9⟧. Have a supervisor call me, ⟦phone:704.552.8196⟧.


    ⟦name:Lorraine Stuckey⟧'
- about: gym freeze
  text: hiya can i freeze my membership for jan, just had knee surgery. its under ⟦name:chloe marsden⟧, i go to the ⟦keep:st albans⟧ one x
- about: two accounts
  text: 'I think I have two accounts, one under ⟦email:bfeldstein@comcast.net⟧ and one under my work address (⟦email:Barry.Feldstein@HalvorsenLaw.com⟧). Can they be merged? I''d like to keep the points.


    Sent from my iPad'
- about: meter reading
  text: 'Final readings for ⟦address:Flat 12, Cormorant House, 3 Wharf Lane⟧, ⟦either:LS10 1PS⟧: elec ⟦keep:048217⟧, gas ⟦keep:09314⟧. Meter serial ⟦keep:21L4408173⟧. The new tenant is a Mr ⟦name:Adeyinka⟧, I don''t have his number.'
- about: UPI debit
  text: sir amount rs ⟦keep:1,499⟧ debited but recharge not done. UTR ⟦keep:436218907754⟧. my upi is ⟦either:rohitb@okaxis⟧ and jio no ⟦phone:7014628395⟧. name ⟦name:rohit bishnoi⟧
- about: BVN mismatch
  text: Dear team, your app says my BVN ⟦national_id:22318405967⟧ does not match my name. On the BVN it is ⟦name:Chukwuemeka Godswill Eze⟧ but I registered as ⟦name:Emeka Eze⟧. Date of birth is ⟦dob:02/10/1989⟧. I await your swift response.
- about: super rollover
  text: 'Hi there, rolling over from ⟦keep:Hostplus⟧ and the form wants my TFN, it''s ⟦national_id:482 913 577⟧. Let me know if you need anything else


    Kind regards

    ⟦name:Lachlan Petrakis⟧

    ⟦phone:0412 906 733⟧'
- about: fibre outage Cavite
  text: Good pm. 4 days na po kaming walang internet, LOS blinking red. Acct name ⟦name:Rodel Macaraeg⟧, ⟦address:Blk 14 Lot 8 Camella Homes⟧, ⟦either:Bacoor, Cavite⟧. Ticket ⟦keep:52819044⟧. WFH po ako pls lang
- about: escalation note
  text: ESC T2 - cust upset, 3rd contact. ⟦name:Mo⟧ promised a credit on 12/18 but never logged it. Per ⟦name:Kristin⟧ ok to waive ⟦keep:$35⟧ once. Do NOT transfer back to the ⟦keep:Phoenix⟧ queue. -⟦either:jt⟧
- about: build failure
  text: "Build breaks since bumping to ⟦keep:2.14.0-rc.3⟧:\n\n  at ⟦keep:com.fasterxml.jackson.databind.ObjectMapper.readValue(ObjectMapper.java:3677)⟧\n  at ⟦keep:io.ledger.Client.parse(Client.java:88)⟧\n\nJDK ⟦keep:21.0.5⟧, Gradle 8.11. Any ideas?"
- about: hotel guarantee
  text: 'Dear Reservations,


    Please guarantee the room for Prof. ⟦name:Ulrike Sandqvist⟧ (arriving 11 Feb) with Amex ⟦card:3782 914063 52103⟧, valid to ⟦either:03/29⟧. She would like the ⟦keep:Churchill Suite⟧ if free.


    Best wishes,

    ⟦name:Imogen Thackeray⟧

    PA to the Dean'
- about: voicemail transcript
  text: 'New voicemail from ⟦phone:+1 (859) 317-4462⟧ (0:41): "Yeah hi this is ⟦name:Walter Pruitt⟧ calling about my hearing aids, uh, they were supposed to be shipped to my daughter ⟦name:Connie⟧''s place. Give me a call back. Thank you bye."'
- about: bot intake
  text: 'Bot: What''s your full name?

    Visitor: ⟦name:Nokuthula Dlamini⟧

    Bot: And your date of birth?

    Visitor: ⟦dob:1994/03/27⟧

    Bot: Thanks! Connecting you to an agent.

    ⟦name:Pieter⟧ joined the chat

    ⟦name:Pieter⟧: Morning, I see the claim, one moment'
- about: breakdown
  text: Broken down on the A9 northbound, phone says ⟦coordinates:56.83417, -4.16852⟧. Silver ⟦keep:Skoda Octavia⟧. Me and two kids in the car. ⟦phone:07955 310 284⟧
- about: allowlist
  text: Could you allowlist our two NAT addresses, ⟦ip:52.18.204.71⟧ and ⟦ip:34.245.9.160⟧? ⟦name:Tomasz⟧ is working from home this week so add ⟦ip:83.24.117.52⟧ as well.
- about: env file
  text: 'here''s my .env, what am I doing wrong


    MAIL_HOST=smtp.mailhost.io

    MAIL_PORT=587

    MAIL_USERNAME=⟦email:dario.benedek@fastmail.com⟧

    MAIL_PASSWORD=⟦secret:%16⟧

    MAIL_ENCRYPTION=tls'
- about: pram stock
  text: Is the ⟦keep:Silver Cross Reef⟧ coming back in stock? ⟦keep:John Lewis⟧ have it at ⟦keep:£895⟧ and I wondered if you price match. Baby's due in ⟦keep:April⟧.
- about: cake order
  text: Order ⟦keep:#20931⟧ - please write "Happy 70th ⟦name:Gloria⟧" on top. My brother ⟦name:Desmond⟧ will collect at 11.
- about: pension NI
  text: My National Insurance number is ⟦national_id:JT 48 21 93 B⟧ and I worked at ⟦keep:Morrisons⟧ from 1998 to 2006 under my maiden name, ⟦name:Susan Oldroyd⟧. I am now ⟦name:Susan Birtwhistle⟧. Is there a pension in my name?
- about: direct deposit
  text: Pls update my direct deposit. ⟦keep:Wells Fargo⟧, routing ⟦either:121042882⟧, checking ⟦iban:7730418265⟧. Thx, ⟦name:DeShawn⟧
- about: kids purchases
  text: my 9 year old ⟦name:mason⟧ spent ⟦keep:$214.87⟧ on gems without asking. his username is ⟦either:xXmasecraftXx⟧. can i get any of that back??
- about: quoted reply
  text: 'That worked, thank you!


    On Mon, Dec 21, 2026 at 3:47 PM ⟦name:Alejandra Ruiz⟧ <⟦email:alejandra@helpdesk.tallyho.app⟧> wrote:

    > Hi ⟦name:Minh⟧,

    > I''ve set a temporary password for you: ⟦secret:%10⟧

    > Please change it once you''re in.'
- about: erasure request
  text: 'Under Article 17 GDPR I request erasure of all data you hold on me. Identifiers: ⟦name:Cathal Ó Murchú⟧, ⟦email:cathalom@proton.me⟧, ⟦phone:087 294 6618⟧. You have one month.'
- about: train delay
  text: The 17:42 from ⟦keep:Victoria⟧ to ⟦keep:Lewes⟧ was 68 mins late. Ticket ref ⟦keep:TK8R4J22⟧, paid ⟦keep:£34.10⟧. How do I claim Delay Repay?
- about: insurance add driver
  text: I'd like to add my son to policy ⟦keep:PA-7731904-02⟧. ⟦name:Anthony J. Scarpelli⟧, born ⟦dob:January 19, 2009⟧, NY license ⟦national_id:482 716 390⟧. He'll mostly drive the ⟦keep:Lincoln⟧.
- about: vet refill
  text: Hi, ⟦either:Biscuit⟧ needs a refill of her ⟦keep:Apoquel⟧ 16mg. Dr. ⟦name:Nakagawa⟧ saw her in ⟦keep:June⟧. Last name is ⟦name:Ferreira⟧. Thanks!
- about: NZ refund
  text: Kia ora, refund can go to ⟦iban:12-3141-0482917-00⟧, name on account ⟦name:H T Paraone⟧. Ngā mihi, ⟦name:Hemi⟧
- about: Pakistan SIM
  text: AoA, my sim is blocked since morning. CNIC ⟦national_id:35202-4817263-5⟧, number ⟦phone:0300-4829175⟧. I am ⟦name:Usman Tariq⟧ from ⟦either:Lahore⟧. plz restore
- about: Ghana momo
  text: Please I have not receive my withdrawal. Momo number ⟦phone:024 418 7253⟧, the name is ⟦name:Akosua Frimpomaa⟧. GHS ⟦keep:620⟧. God bless you
- about: Dubai tenancy
  text: Hello, AC is leaking again in ⟦address:Apt 1407, Marina Heights Tower 2⟧. Maintenance guy ⟦name:Shibu⟧ knows the issue. My wife will be home, her number is ⟦phone:+971 50 482 9917⟧.
- about: Singapore clinic claim
  text: Hi, claim for my father ⟦name:Lim Ah Seng⟧, NRIC ⟦national_id:S0482173D⟧, was rejected, why ah? He was warded at ⟦keep:Tan Tock Seng Hospital⟧ for 3 nights.
- about: spreadsheet import
  text: 'Import fails on row 3, these are the first lines:


    name,email,phone

    ⟦name:Odette Varga⟧,⟦email:ovarga@millbrookschool.org⟧,⟦phone:413-229-6071⟧

    ⟦name:Kip Lindgren⟧,⟦email:kip.l@gmail.com⟧,

    ⟦name:Bao Vang⟧,⟦email:bvang@millbrookschool.org⟧,⟦phone:413-229-6088⟧'
- about: feature request
  text: Would love a way to ⟦keep:mark⟧ several invoices as paid at once. We ⟦keep:bill⟧ about 300 clients a month and clicking each is painful. ⟦keep:Xero⟧ and ⟦keep:Harvest⟧ both do this.
- about: ride lost item
  text: left my bag in the car!! driver was ⟦name:Gurpreet⟧, white ⟦keep:Camry⟧, dropped me at ⟦address:5520 N Kenmore⟧ around 1am. my phone is IN the bag so call my roommate ⟦name:liz⟧ ⟦phone:773 640 2219⟧
- about: phishing report
  text: Got a text saying my parcel is held, and stupidly I typed in my card ⟦card:5355 2204 8173 6647⟧ and my password ⟦secret:Tilly2019!⟧. What do I do now?
- about: bounce notice
  text: 'Delivery has failed to these recipients:


    ⟦email:n.abubakar@kadunagrains.com.ng⟧

    Remote server returned ''⟦keep:550 5.1.1⟧ User unknown''


    why am I getting this, ⟦name:Nasir⟧ says his mail is working'
- about: student portal
  text: Good morning Ma'am, I am ⟦name:Jhoanna Mae Villareal⟧, BSN 2nd year. My birthday in the portal is wrong, it should be ⟦dob:August 30, 2006⟧. Thank you and God bless
- about: wholesale quote
  text: 'Hi ⟦name:Bev⟧,


    Can you quote 40 x ⟦keep:Windsor⟧ chairs and 10 x ⟦keep:Madison⟧ tables against PO ⟦keep:4500218837⟧?


    Ta,

    ⟦name:Gaz⟧


    ⟦name:Gareth Pugh⟧ - Site Manager

    ⟦keep:Pugh & Sons Ltd⟧ | Co. No. ⟦keep:08841273⟧

    Office ⟦either:01792 460 118⟧ | Mob ⟦phone:07700 914 552⟧'
- about: shift handover
  text: 'Handover for nights:

    - ⟦keep:#88412⟧ waiting on carrier, ⟦name:Yolanda⟧ has it

    - ⟦keep:#88430⟧ Mr ⟦name:Featherstone⟧ wants a call after 8, ⟦phone:0161 496 7723⟧

    - ⟦keep:Klarna⟧ refunds still slow, use the macro

    - ⟦name:Abs⟧ off sick'
- about: loan EMI
  text: 'Dear Sir/Madam, I wish to change my EMI account to ⟦keep:Kotak Mahindra⟧ A/c No. ⟦iban:6412873905⟧, IFSC ⟦either:KKBK0000432⟧.


    Thanks & Regards

    ⟦name:Meenakshi Venkataraman⟧

    ⟦address:No. 23/4, 6th Cross, Malleswaram⟧

    ⟦either:Bengaluru 560003⟧'
- about: tracker wrong place
  text: The collar shows my dog at ⟦coordinates:-33.79218, 151.26904⟧ but he's asleep next to me. App version ⟦keep:6.2.0.1184⟧, ⟦keep:Pixel 8⟧.
- about: two factor lost
  text: New phone, lost my authenticator. I've got one backup code left, ⟦secret:%5-%5⟧, but it says invalid. Account is ⟦email:ines_delacroix@hotmail.com⟧
- about: book missing
  text: The parcel had the ⟦either:Sally Rooney⟧ but not ⟦keep:Jane Eyre⟧ (ISBN ⟦keep:978-0-14-144114-6⟧). Packing slip lists both.
- about: tweet to airline
  text: '@⟦keep:SkyBridgeAir⟧ 5 hours at ⟦keep:O''Hare⟧ and your gate agent ⟦name:Trish⟧ was the only one who told us anything. bag tag ⟦keep:0016482913⟧ still missing btw'
- about: Medicare card
  text: Trying to add mum's Medicare card ⟦national_id:2953 71843 1⟧ to her profile, keeps erroring. She's ⟦name:Thi Lan Huynh⟧, dob ⟦dob:5.11.1949⟧. I'm her carer.
- about: prescription delivery
  text: NHS no ⟦national_id:485 291 7361⟧. Tablets went to my old address again. I am at ⟦address:2 The Maltings⟧, ⟦either:Thetford⟧ now. ⟦name:R. Catchpole⟧ (Mrs)
- about: SSH trouble
  text: 'can''t ssh into the new box


    $ ssh ⟦either:deploy⟧@⟦ip:159.89.114.27⟧

    Permission denied (publickey).


    image is ⟦keep:Ubuntu 24.04.1⟧, region ⟦keep:Toronto⟧. root pw from your email was ⟦secret:%14⟧ and that''s refused on the console too'
- about: chargeback evidence
  text: Cardholder ⟦name:PATRICIA A NOLAN⟧ disputes ⟦keep:$1,240.00⟧, reason ⟦keep:10.4⟧. Order was placed from ⟦ip:68.97.231.14⟧, AVS matched ⟦address:3109 S Quaker Ave⟧, and ⟦keep:FedEx⟧ ⟦keep:7749 2183 6650⟧ was signed for by ⟦name:P NOLAN⟧. Recommend we fight it.
- about: wedding registry
  text: Hi! Our registry still says ⟦name:Hope⟧ & ⟦name:Dalton⟧ but the date moved to ⟦keep:October 9, 2027⟧. Also please take off the ⟦keep:Le Creuset⟧, my aunt got it elsewhere
- about: survey comment
  text: Slow to get through but ⟦name:ebony⟧ sorted it in two mins. the first guy (⟦name:mark⟧?) just read from a script
- about: Jamaica remittance
  text: Good day, I sent money to my grandmother ⟦name:Icilda Campbell⟧ in ⟦either:Mandeville⟧ and the agent says the name is spelt wrong. Reference ⟦keep:482-913-7765⟧. Her cell is ⟦phone:876-412-9053⟧.
- about: cancel one liner
  text: CANCEL MY SUBSCRIPTION. ⟦email:GENEHARTWELL47@AOL.COM⟧
- about: printer question
  text: My ⟦keep:Brother HL-L2350DW⟧ says replace toner after 200 pages. Serial ⟦keep:U64964K2N318275⟧. Bought from ⟦keep:Harvey Norman⟧ on ⟦keep:03/11/2026⟧.
- about: spelled address
  text: 'Agent: can I get the email on file

    Caller: sure its ⟦email:kayla dot brandt at gmail dot com⟧

    Agent: and last four of the social

    Caller: ⟦either:4471⟧

    Agent: thank you miss ⟦name:brandt⟧ I''ve got you here'
- about: contractor payout
  text: "Hi, I've changed banks. For the December invoice please use IBAN ⟦iban:GB68 MONZ 0400 0471 8293 65⟧, BIC MONZGB2L. \n\nAll best, ⟦name:Temi⟧"
- about: food wrong order
  text: got someone elses food, receipt says ⟦name:Arjun P⟧. i ordered the ⟦keep:caesar⟧ wrap and a ⟦keep:dr pepper⟧ from ⟦keep:Jimmy John's⟧
- about: landlord portal
  text: '⟦name:Whitney⟧ and I are both on the lease at ⟦address:614 1/2 Decatur St #2⟧ but only she gets the rent reminders. Mine''s ⟦email:jo.abernethy@icloud.com⟧.'
- about: SQL question
  text: 'Why does this return nothing?

    SELECT * FROM customers WHERE email = ''⟦email:lars.nygaard@online.no⟧'' AND created_at > ''⟦keep:2026-01-01⟧'';

    The column ⟦keep:customers.first_name⟧ is also null for half the rows.'
- about: background check
  text: Candidate ⟦name:Terrence Oyelaran-Webb⟧ has been stuck in pending for 9 days. SSN entered as ⟦national_id:417638820⟧, DOB ⟦dob:04-22-1986⟧. He starts Monday, can someone look? cc @⟦name:Felicity Amos⟧
- about: status update
  text: We're seeing elevated errors in ⟦keep:us-east-1⟧ (⟦keep:N. Virginia⟧) since 14:05 UTC. Incident ⟦keep:INC-20261229-03⟧. A rollback to build ⟦keep:20261228.4417⟧ is under way.
- about: alarm panel
  text: Panel keeps beeping. Master code is ⟦secret:190462⟧ and the verbal password is ⟦secret:pelican⟧. Its my dads house, ⟦address:77 Old Post Road⟧, he's 84 and can't work the app
- about: Malaysia warranty
  text: Hi, I want claim warranty for my ⟦keep:Dyson V12⟧. Name ⟦name:Nurul Aina binti Zulkifli⟧, IC ⟦national_id:920614-10-5528⟧, hp ⟦phone:012-384 7719⟧. Tq
- about: ticket transfer
  text: Can't make the show at ⟦keep:Albert Hall⟧ anymore. Could you put both tickets in my mate's name, ⟦name:Callum Reidy⟧? Row F seats 12-13, booking ⟦keep:31-48827/LON⟧.
- about: donation receipt
  text: 'We gave ⟦keep:$500⟧ in memory of ⟦name:Harold Voss⟧ through the ⟦keep:Robert Wood Johnson Foundation⟧ match. Please mail the receipt to ⟦address:PO Box 1182⟧, ⟦either:Bemidji, MN 56619⟧.


    ⟦name:Arlene⟧ and ⟦name:Chuck Dettmer⟧'
- about: port number
  text: want to bring my number over from ⟦keep:Three⟧. its ⟦phone:07462118530⟧, PAC ⟦either:KLM482913⟧. how long does it take
- about: Uganda solar
  text: Hello am ⟦name:Okello Denis⟧ from ⟦either:Gulu⟧. I paid 15000 but the light is still locked. call ⟦phone:+256772481936⟧
- about: nursery pick up
  text: Just to let you know ⟦name:Poppy⟧ will be picked up by her grandad today (⟦name:Alan Sykes⟧). Password is ⟦secret:sunflower⟧. She's had ⟦keep:Calpol⟧ at 7am.
- about: wrong greeting
  text: Your emails keep starting "Dear ⟦keep:FirstName⟧". My name is ⟦name:Xiomara⟧. Might want to fix that.
- about: HAR excerpt
  text: 'From the network tab:

    GET /api/me 403

    cookie: session=⟦secret:%32⟧

    x-request-id: ⟦keep:7f3c1a92-4be0-4d17-9a55-0c81e2d46b13⟧

    x-forwarded-for: ⟦ip:2601:647:4d80:a10:8c2e:71ff:fe04:93b2⟧'
- about: paint match
  text: Need 2 more gallons of ⟦keep:Benjamin Moore⟧ ⟦keep:Hale Navy⟧ ⟦keep:HC-154⟧, eggshell. Do you have it at the ⟦keep:Jackson⟧ store or only ⟦keep:Florence⟧?
- about: missed installer
  text: ⟦name:Sanjeev⟧ here from ⟦address:B-704, Gokul Heights, Thakur Village⟧. Your engineer ⟦name:Imtiyaz⟧ marked the job as closed without even visiting. Alternate no. ⟦phone:+91-99303-71842⟧.
- about: corporate card
  text: 'Please move our subscription onto the new card: ⟦card:4485910273648812⟧ ⟦either:11/30⟧, name ⟦name:Olumide Fashola⟧. The old one was ⟦name:Karen⟧''s and she has left the company.'
- about: visa service
  text: Attached scan of passport no. ⟦national_id:P4827163B⟧ for ⟦name:Efren Bautista Salonga⟧, born ⟦dob:12 DEC 1978⟧ in ⟦either:Iloilo⟧. Appointment is at the ⟦keep:Makati⟧ centre. Pls confirm receipt.
- about: newsletter typo
  text: signed up with ⟦email:fiona.mcallistr@gmial.com⟧ by accident, should be ⟦email:fiona.mcallister@gmail.com⟧. sorry!
- about: fleet report
  text: Van 14 ( ⟦name:Ruben⟧ ) shows idling for 3 hrs at lat ⟦coordinates:33.448912⟧ lon ⟦coordinates:-112.291547⟧, he swears he was on route. Odometer ⟦keep:118,402⟧. Unit firmware ⟦keep:7.1.22.4⟧.
- about: tier question
  text: Hi, what's the difference between ⟦keep:Ruby⟧ and ⟦keep:Amber⟧ status? I have ⟦keep:42,180⟧ miles and fly ⟦keep:Sydney⟧ to ⟦keep:Adelaide⟧ most weeks.
- about: Argentine refund
  text: Hola! me pasaron con ⟦name:Facundo⟧ y se cortó. Les dejo el CBU ⟦iban:0170099240000048271365⟧, titular ⟦name:Rocío Belén Ibarra⟧, DNI ⟦national_id:36.482.917⟧. Son ⟦keep:$48.500⟧.
- about: Chilean technician
  text: 'Estimados, el técnico nunca llegó a ⟦address:Los Aromos 1482, depto 603⟧, ⟦either:Ñuñoa⟧. Mi RUT es ⟦national_id:15.482.736-6⟧. Quedo atento,

    ⟦name:Matías Oyarzún⟧'
- about: Colombian password
  text: buenas tardes no me deja entrar, mi correo es ⟦email:yeimy.cardenas@hotmail.es⟧ y la clave q tenia era ⟦secret:mariana123⟧ ayuda porfa
- about: Spanish shop question
  text: ¿El vestido ⟦keep:Carmen⟧ en color ⟦keep:rosa⟧ talla igual que el ⟦keep:Lola⟧? Lo vi en ⟦keep:El Corte Inglés⟧ a ⟦keep:79,95 €⟧.
- about: Mexican agent note
  text: Se comunica la Sra. ⟦name:Ma. del Socorro Treviño⟧, fecha de nac. ⟦dob:8 de marzo de 1955⟧. Autoriza a su hijo ⟦name:Ulises⟧ a recoger. Tel. casa ⟦phone:81 8347 2916⟧. Folio ⟦keep:0048213⟧.
- about: Spanish card chat
  text: '⟦name:Nerea⟧ (Soporte): ¿Con qué tarjeta pagaste?

    Cliente: con la ⟦card:4548 8120 4937 2211⟧

    ⟦name:Nerea⟧ (Soporte): Gracias, ⟦name:Iker⟧. Veo dos cargos de ⟦keep:Adolfo Domínguez⟧.'
- about: Brazilian moving
  text: Bom dia! Mudei pra ⟦address:Rua Itapiru, 1340, bloco 2 ap 305⟧, ⟦either:Rio Comprido, CEP 20251-032⟧. Protocolo anterior ⟦keep:202612184471⟧. Att, ⟦name:Cleide Nascimento⟧
- about: Brazilian health plan
  text: quero incluir minha filha ⟦name:ana luiza⟧ no plano, nasceu em ⟦dob:19/10/2026⟧, cpf ⟦national_id:60418273553⟧. a atendente ⟦name:jaqueline⟧ disse q não tinha carência
- about: Brazilian integration
  text: 'Pessoal, a nota ⟦keep:000.048.217⟧ volta com rejeição 539 desde a versão ⟦keep:12.1.2410⟧. Token de homologação: ⟦secret:%28⟧. Abs, ⟦name:Thiago Kuroda⟧ | ⟦email:thiago@lojaipe.com.br⟧'
- about: Portuguese courier
  text: O estafeta diz que não estava ninguém, mas a D. ⟦name:Graça⟧ esteve lá o dia todo. Liguem-me para o ⟦phone:914 827 361⟧. Envio ⟦keep:DW482173650PT⟧.
- about: German direct debit
  text: 'Sehr geehrte Frau ⟦name:Wiesinger⟧,


    bitte buchen Sie ab Februar von ⟦iban:DE72 5001 0517 5418 2736 90⟧ ab. Kontoinhaber ist mein Lebensgefährte ⟦name:Uwe Koch⟧.


    Mit freundlichen Grüßen

    ⟦name:Birgit Lemke-Arndt⟧'
- about: Austrian delivery
  text: servus, packerl bitte an ⟦address:Lerchenfelder Straße 88/2/14⟧, ⟦either:1080 Wien⟧, bei ⟦name:pospischil⟧ läuten. danke lg ⟦name:flo⟧
- about: German VPN
  text: Seit Update auf ⟦keep:8.0.3.12⟧ kein VPN mehr. Meine öffentliche IP ist ⟦ip:217.86.142.9⟧, Router ⟦keep:FRITZ!Box 7590⟧. Kollege ⟦name:Yannick⟧ hat dasselbe Problem.
- about: Swiss insurance
  text: Grüezi, meine AHV-Nr. lautet ⟦national_id:756.4821.7365.91⟧, Geburtsdatum ⟦dob:2. Juni 1983⟧. Rückruf bitte auf ⟦phone:079 482 17 35⟧. Freundliche Grüsse, ⟦name:Reto Amstutz⟧
- about: German shelf
  text: Beim Regal ⟦keep:Billy⟧ fehlen vier Schrauben, Artikel ⟦keep:002.638.50⟧. Kann ich die in der Filiale am ⟦keep:Konrad-Adenauer-Platz⟧ abholen?
- about: French mutual
  text: 'Madame, Monsieur,

    Je n''ai pas été remboursée de la consultation du Dr ⟦name:Benhamou⟧. N° de sécu : ⟦national_id:2 78 05 69 382 041 60⟧.

    ⟦name:Corinne Vasseur⟧

    ⟦address:17 bis, impasse des Glycines⟧

    ⟦either:69300 Caluire⟧'
- about: French box
  text: slt ma box redémarre en boucle, jai deja vu ça avec ⟦name:kévin⟧ du sav hier. rappelez moi au ⟦phone:07.68.41.29.53⟧ apres 18h
- about: Senegalese transfer
  text: Bonjour, j'ai envoyé ⟦keep:25 000 FCFA⟧ à ⟦name:Ndèye Fatou Sarr⟧ au ⟦phone:+221 77 482 19 36⟧ mais elle n'a rien reçu. Merci. ⟦name:Mamadou⟧
- about: French forward
  text: 'De : ⟦name:LEFEBVRE Gaëtan⟧ <⟦email:g.lefebvre@transports-auber.fr⟧>

    Objet : TR: facture ⟦keep:FA2026-00918⟧


    Bonjour ⟦name:Claire⟧, la facture ⟦keep:Leroy Merlin⟧ apparaît deux fois dans l''export.'
- about: Italian return
  text: Buongiorno, ho reso le scarpe ⟦keep:Nero Giardini⟧ il 10/12. Rimborso su ⟦iban:IT97X0306909606100000148273⟧ intestato a ⟦name:Esposito Annunziata⟧. Grazie
- about: Italian ferry
  text: ciao ho sbagliato la data di nascita di mio marito ⟦name:salvo⟧ sul biglietto, è ⟦dob:21/07/1974⟧. partiamo da ⟦keep:Villa San Giovanni⟧. cell ⟦phone:347 1829463⟧
- about: Italian office move
  text: 'Da lunedì spedite a ⟦name:Federica Dal Bon⟧, ⟦address:Corso Garibaldi 47, scala B⟧, ⟦either:Vicenza⟧. Per conferma: ⟦email:fede.dalbon@libero.it⟧'
- about: Dutch allowance
  text: 'Beste ⟦name:Sjoerd⟧, mijn BSN is ⟦national_id:281746394⟧ en ik ben geboren op ⟦dob:9 februari 1990⟧. Kun je het nu wel vinden?


    Mvg,

    ⟦name:Fatima el Idrissi⟧'
- about: Flemish bicycle
  text: Goeiedag, mijn ⟦keep:Gazelle Paris⟧ mag geleverd worden op ⟦address:Dendermondsesteenweg 212 bus 3⟧, ⟦either:Gent⟧. Gsm ⟦phone:0478 21 93 64⟧. Mvg ⟦name:Wout Claeys⟧
- about: Polish locker
  text: paczka ⟦keep:620418273645019283746501⟧ poszła do złego paczkomatu, a sms przyszedł na stary numer. nowy to ⟦phone:512 847 396⟧. pozdrawiam ⟦name:Bartek⟧
- about: Polish refund
  text: 'Proszę o zwrot na konto ⟦iban:PL48 1140 2004 0000 3102 7481 9365⟧.

    ⟦name:Małgorzata Żuk-Pawlak⟧

    ⟦address:ul. Słowackiego 18/7⟧

    ⟦either:26-600 Radom⟧'
- about: Turkish cargo
  text: kargom 5 gündür şubede bekliyor, adres ⟦address:Yıldız Mah. 412. Sok. No:7 Daire:12⟧ ⟦either:Muratpaşa⟧. alıcı annem ⟦name:hatice yıldırım⟧. takip no ⟦keep:418273650912⟧
- about: Turkish refund
  text: '⟦name:Emre⟧ Bey merhaba, iadeyi ⟦iban:TR37 0006 2000 4180 0006 2948 17⟧ hesabına rica ederim. Tutar ⟦keep:1.849,90 TL⟧.

    Saygılarımla,

    ⟦name:Gökçe Erdinç⟧'
- about: Russian card
  text: Добрый день! Перевёл на карту ⟦card:2202 2048 1736 5927⟧ получателю ⟦name:Дмитрий К.⟧, деньги не дошли. Оператор ⟦name:Алина⟧ обещала ответ вчера. Сумма ⟦keep:12 400 ₽⟧.
- about: Russian passport
  text: 'Для восстановления доступа: ⟦name:Хабибуллина Резеда Маратовна⟧, ⟦dob:06.09.1987⟧ г.р., паспорт ⟦national_id:92 14 482736⟧, почта ⟦email:rezeda87@mail.ru⟧'
- about: Russian hosting
  text: не пускает в панель с ⟦ip:178.66.204.31⟧, пароль ⟦secret:%11⟧. тариф ⟦keep:Старт⟧, php ⟦keep:8.3.14⟧
- about: Chinese courier complaint
  text: 快递员⟦name:小马⟧没打电话就放驿站了，我妈⟦name:孙桂兰⟧腿脚不好取不了。麻烦送到⟦address:建设北路二段9号院4栋1单元301⟧，单号⟦keep:SF1482736509123⟧。
- about: Chinese bank refund
  text: 退款请打到⟦keep:招商银行⟧ ⟦card:6225 8812 4817 3659⟧，户名⟦name:欧阳志强⟧。有问题发邮件⟦email:ouyangzq@163.com⟧
- about: Taiwanese booking
  text: 您好，我是⟦name:蔡宜蓁⟧，訂了1/16⟦keep:中山⟧店的位子，想改成六位，手機⟦phone:0928-417-365⟧，謝謝
- about: Chinese product question
  text: ⟦keep:李宁⟧这双和⟦keep:安踏⟧那款哪个偏大？活动价⟦keep:369⟧还能叠加券吗
- about: Japanese address change
  text: '引っ越しましたので住所変更をお願いします。

    〒⟦either:154-0024⟧ ⟦either:東京都世田谷区⟧⟦address:三軒茶屋2-14-7 メゾン青葉203⟧

    ⟦name:小野寺 美咲⟧（⟦name:おのでら みさき⟧）'
- about: Japanese identity check
  text: '担当の⟦name:西村⟧様

    本人確認の件、生年月日は⟦dob:昭和52年4月18日⟧、電話は⟦phone:03-5829-4176⟧です。注文番号⟦keep:249-4817263-0918⟧。

    ⟦name:藤原健吾⟧'
- about: Japanese rice cooker
  text: ⟦keep:象印⟧の炊飯器⟦keep:NW-JX10⟧ですが、⟦keep:佐川急便⟧の追跡番号⟦keep:4817-2639-5012⟧が見つからないと出ます。
- about: Korean delivery
  text: 배송지 변경 부탁드립니다. ⟦either:경기도 성남시 분당구⟧ ⟦address:정자일로 121, 104동 1502호⟧ ⟦name:윤하준⟧ ⟦phone:010-4829-7316⟧ 공동현관 비번 ⟦secret:2580⟧입니다
- about: Korean login
  text: 어제 ⟦name:김다혜⟧ 상담사님이랑 통화했는데 아직 로그인이 안돼요. 메일은 ⟦email:sohee.jang@naver.com⟧ 이고 생년월일 ⟦dob:950812⟧ 입니다
- about: Egyptian delivery
  text: لو سمحت الاوردر يتبعت على ⟦address:١٥ شارع مصدق الدور الرابع شقة ٨⟧ ⟦either:الدقي⟧ باسم ⟦name:منة الله حسام⟧ ورقمي ⟦phone:٠١٠٢٤٨١٧٣٦٥⟧
- about: Saudi refund
  text: أرجو تحويل المبلغ إلى الآيبان ⟦iban:SA2780000418608010273645⟧ باسم ⟦name:نورة بنت سعد القحطاني⟧، رقم الهوية ⟦national_id:1084726353⟧. تواصلت مع الموظف ⟦name:ماجد⟧ ولم يرد.
- about: Indonesian verification
  text: Min, verifikasi gagal terus. NIK ⟦national_id:3273145208930004⟧, nama ⟦name:Euis Kurniasih⟧, tgl lahir ⟦dob:12 Agustus 1993⟧. Hp saya ⟦keep:Oppo A78⟧
- about: Indonesian courier
  text: paket ⟦keep:JP4827163590⟧ statusnya diterima pak ⟦name:Ujang⟧ tp sy gak kenal. alamat sy ⟦address:Jl. Kenanga III No. 27 RT 04/RW 09⟧, ⟦either:Depok⟧
- about: Vietnamese bank
  text: Em chuyển nhầm ⟦keep:2.500.000đ⟧ vào STK ⟦iban:0071004827365⟧ ⟦keep:Vietcombank⟧ tên ⟦name:LE VAN HIEU⟧. Nhờ chị ⟦name:Thảo⟧ kiểm tra giúp em ạ.
- about: Vietnamese warranty
  text: Tôi là ⟦name:Phạm Quốc Bảo⟧, CCCD ⟦national_id:079091004827⟧, mua máy lạnh ở ⟦keep:Nguyễn Kim⟧. Gọi lại số ⟦phone:0937.482.615⟧ giúp tôi.
- about: storage unit
  text: Hi ⟦name:Darla⟧, I'm vacating unit 218 on the 31st. Send the deposit check to ⟦address:9024 E Calle Bolivar⟧, ⟦either:Tucson 85715⟧. If there's any issue my ex ⟦name:Rick Almquist⟧ has the other key, ⟦phone:520-318-7742⟧.
- about: Irish tax credit
  text: 'Hello, PPSN is ⟦national_id:4827193K⟧, d.o.b. ⟦dob:23/8/71⟧. I was told by ⟦name:Aoife⟧ last week it''d be sorted by Christmas.

    ⟦name:Donal Hegarty⟧'
- about: game ban appeal
  text: why am i banned?? i never cheated. my cousin ⟦name:jayden⟧ used my pc once. ip is ⟦ip:24.116.83.190⟧ if u wanna check, mail ⟦email:noahtheboa09@outlook.com⟧
- about: Sri Lanka course
  text: Dear Sir, I paid for the ⟦keep:Python⟧ course but certificate shows "⟦name:Dilshan Perara⟧". Correct spelling is ⟦name:Dilshan Perera⟧. Please resend to ⟦email:dilshan.p94@gmail.com⟧ or WhatsApp ⟦phone:+94 77 318 4620⟧.
- about: lab result
  text: Report not received for patient ⟦name:Harbhajan Kaur⟧, DOB ⟦dob:15-Aug-1952⟧, sample collected from ⟦address:House 1184, Sector 34-C⟧ on Saturday. I am her son. ⟦name:Manjit⟧, ⟦phone:098140 52763⟧
- about: rental deposit
  text: 'hey the ⟦keep:Hertz⟧ hold is still on my visa ⟦card:4929 5817 3046 2214⟧ three weeks later. ⟦name:brayden⟧ at the desk said 5 days


    ⟦name:kirra lonsdale⟧

    ⟦phone:0447 902 318⟧'
- about: estate agent referral
  text: 'Passing on a lead from this morning: Mrs ⟦name:Oluwatoyin Akande⟧, ⟦phone:0705 318 2294⟧, ⟦email:toyin.akande@yahoo.co.uk⟧. She wants the inverter installed at ⟦address:Plot 7, Admiralty Way⟧ before her husband travels.'
- about: smart lock guest
  text: Guest (⟦name:Henrik⟧, checking in tonight) says code ⟦secret:730915⟧ doesn't open the door. Lock is a ⟦keep:Yale Assure 2⟧, ⟦keep:August⟧ app shows it online. His number is ⟦phone:+45 28 41 73 96⟧.
