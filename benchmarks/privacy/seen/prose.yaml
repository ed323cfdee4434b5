- about: late sofa
  text: 'Hi, order ⟦keep:114-2290871-5530246⟧ was due Monday and still nothing. Its going to ⟦address:2816 Larkspur Ct Apt 3B⟧, ⟦either:Dayton OH 45420⟧. Call me on ⟦phone:(937) 461-0283⟧.


    Thanks

    ⟦name:Denise Kowalczyk⟧'
- about: lower case lockout
  text: hey its ⟦name:tyrell⟧ again, still locked out. tried ⟦secret:bulldogs2014⟧ like 5 times. email on the acct is ⟦email:tyrell.m88@yahoo.com⟧
- about: UK bereavement
  text: 'Dear Sirs,

    My mother, Mrs ⟦name:Edith Pargeter⟧ (born ⟦dob:3rd May 1938⟧), passed away last month. Please close her account and return the ⟦keep:£212.60⟧ to sort code ⟦iban:20-45-77⟧, account ⟦iban:43918265⟧.

    Yours faithfully,

    ⟦name:Colin Pargeter⟧'
- about: India KYC
  text: Respected sir, my KYC is rejected 2 times. PAN ⟦national_id:BQZPK4471M⟧, aadhar ⟦national_id:6482 1937 5527⟧. Kindly do the needful. Regards, ⟦name:Karthikeyan S⟧, mob ⟦phone:98410 36275⟧
- about: Nigeria transfer
  text: Good afternoon. I sent ⟦keep:N45,000⟧ to ⟦name:Ifeoma Nwachukwu⟧ ⟦keep:Zenith Bank⟧ ⟦iban:2084417396⟧ since yesterday and she has not seen it. Session ID ⟦keep:100004261228143209117742058813⟧. Pls help
- about: agent note on callback
  text: cb done. spoke w/ ⟦name:Marguerite⟧, husband ⟦name:Lou⟧ is the acct holder, verified DOB ⟦dob:11/02/1957⟧. Wants downgrade to ⟦keep:Essentials Plus⟧. Handing to ⟦name:Devesh⟧ in billing
- about: webhook bug
  text: After moving from ⟦keep:4.18.2.1⟧ to ⟦keep:4.19.0⟧ we get ⟦keep:NullReferenceException⟧ in ⟦keep:Orders.Sync.HandleAsync⟧. Happens on both ⟦keep:Jenkins⟧ agents, not locally.
- about: Australian move
  text: G'day, we've moved to ⟦address:7/42 Banksia Pde⟧, ⟦either:Coolum Beach QLD 4573⟧. Can you shift the NBN over? Mob is ⟦phone:0438 217 659⟧. Cheers, ⟦name:Bron⟧
- about: Philippine wallet
  text: Hello po, na-send ko sa wrong number yung ⟦keep:GCash⟧ payment. Should be ⟦phone:0917 482 6631⟧ under ⟦name:Maricel Dimaculangan⟧. Ref no. ⟦keep:7021 448 913207⟧. Thank you po
- about: card in chat
  text: '[10:02] ⟦name:Owen⟧: How can I help?

    [10:02] ⟦name:Latoya Briggs⟧: card keeps declining

    [10:03] ⟦name:Latoya Briggs⟧: ⟦card:4147 2093 5518 7728⟧ exp ⟦either:08/28⟧ cvv ⟦secret:417⟧

    [10:03] ⟦name:Owen⟧: Please don''t share that here, ⟦name:Latoya⟧.'
- about: forwarded invoice
  text: '---------- Forwarded message ---------

    From: ⟦name:Fergus Aitken⟧ <⟦email:fergus@aitkenjoinery.co.uk⟧>

    Date: Tue, 8 Dec 2026 at 09:14

    Subject: ⟦keep:INV-20419⟧

    To: ⟦name:Shazia Malik⟧ <⟦email:s.malik@northfold.io⟧>


    ⟦name:Shazia⟧, this one''s been charged twice I think?


    ⟦name:F. Aitken⟧'
- about: API key pasted
  text: 'getting 401 with curl -H "Authorization: Bearer ⟦secret:%40⟧" from our office. Worked on ⟦keep:2026-12-20⟧. SDK is ⟦keep:3.2.11⟧.'
- about: sign-in alert
  text: I got an alert about a login from ⟦ip:91.203.44.178⟧ in ⟦keep:Sofia⟧. I'm in ⟦keep:Charlotte⟧ and my home IP is ⟦ip:73.148.20.66⟧. Wasn't me!
- about: colour exchange
  text: Can I swap the ⟦keep:Harper⟧ armchair in ⟦keep:Sage⟧ for the ⟦keep:Olive⟧ one? ⟦keep:Will⟧ it arrive before ⟦keep:May⟧? SKU ⟦keep:HRP-220-418⟧.
- about: scooter parking
  text: App wont let me end the ride, I'm right at ⟦coordinates:38.90712, -77.03691⟧ next to the ⟦keep:Trader Joe's⟧. scooter ⟦keep:448-219⟧
- about: payroll correction
  text: The W-2 for ⟦name:Hector Villanueva Jr.⟧ shows the wrong SSN, should be ⟦national_id:528-41-9073⟧. ⟦name:Joy⟧ in HR said you could reissue it.
- about: flight name
  text: 'Booking ⟦keep:QK7T2M⟧: my daughter is down as ⟦name:OKONJO/AMARA⟧ but her passport (⟦national_id:548210937⟧) says ⟦name:Amarachi Okonjo⟧. DOB ⟦dob:14 Sept 2012⟧. We fly from ⟦keep:John Lennon Airport⟧ Friday.'
- about: praise
  text: Just wanted to say ⟦name:Siobhán⟧ at the Cork branch was brilliant, and so was the driver, ⟦name:Kwabena⟧ I think. Five stars.
- about: business signature
  text: 'Please add three seats.


    --

    ⟦name:Wei Ling Teo⟧ | Head of Finance

    ⟦keep:Keppel Harbour Logistics Pte Ltd⟧

    M: ⟦phone:+65 9172 4408⟧

    ⟦email:weiling.teo@khlogistics.sg⟧'
- about: macro reply
  text: 'Hi ⟦name:Graham⟧,


    Your replacement ⟦keep:Galaxy S24⟧ is with ⟦keep:Royal Mail⟧, tracking ⟦keep:RN482019375GB⟧. There''s a 14 day ⟦keep:grace⟧ period. Questions? Ring ⟦either:0800 048 2210⟧ or write to ⟦either:help@fonefix.co.uk⟧.


    ⟦name:Tasha⟧'
- about: gate code
  text: pls tell driver its ⟦address:19 fernleigh rd⟧, the blue door. gate code ⟦secret:4471⟧. if im out leave with mrs ⟦name:abara⟧
- about: South African policy
  text: Good day, ID number ⟦national_id:8607145129080⟧, surname ⟦name:Mahlangu⟧. The debit order of ⟦keep:R349.00⟧ went off twice. WhatsApp me ⟦phone:072 518 3946⟧.
- about: router trouble
  text: The ⟦keep:Archer AX55⟧ on firmware ⟦keep:1.3.2⟧ drops every hour. Wifi password is ⟦secret:Maple!Street7⟧ if your tech needs it. Mask is ⟦keep:255.255.255.0⟧.
- about: seat removal
  text: Can you remove ⟦name:Anneliese⟧, ⟦name:Jamal⟧ and ⟦name:Yuto⟧ from the workspace and make ⟦email:priyanka.rao@lumenfield.com⟧ the owner? Her login is ⟦either:prao⟧.
- about: Canadian tax slip
  text: Hi I typoed my SIN, its ⟦national_id:731 482 907⟧. Name ⟦name:Genevieve Thibodeau⟧, ⟦address:88 Rue Laurier, app. 4⟧, ⟦either:Gatineau J8X 3V7⟧
- about: database URL
  text: Connector fails with postgres://⟦either:etl⟧:⟦secret:%18⟧@db.internal:5432/sales, says ⟦keep:SQLSTATE 28P01⟧. We use ⟦keep:Cassandra⟧ too and that one is fine.
- about: statement query
  text: What's the ⟦keep:$86.14⟧ from ⟦keep:Ralph Lauren⟧ and the one from ⟦keep:Wendy's⟧ on ⟦keep:12/14/2026⟧? Card ending ⟦either:0931⟧. I was in ⟦keep:Austin⟧ that week.
- about: Kenyan reversal
  text: Kindly reverse ⟦keep:SLK4H72QPD⟧, Ksh ⟦keep:3,200⟧ sent to ⟦name:WANJIRU KAMAU⟧ ⟦phone:0722 614 983⟧ by mistake.
- about: clinic booking
  text: need to move my sons appt with Dr ⟦name:Haddad⟧. hes ⟦name:eli rosenthal⟧, bday ⟦dob:6/9/16⟧. any afternoon works, text me ⟦phone:6175829034⟧
- about: out of office
  text: 'I am away until 4 January. For anything urgent contact ⟦name:Piers Hollingworth⟧ (⟦email:piers.h@caldermoss.com⟧, ⟦phone:+44 7793 418 206⟧).


    ⟦name:Nell⟧'
- about: Spanish refund
  text: Buenas, soy ⟦name:Inmaculada Ferrer Gil⟧, DNI ⟦national_id:48291736Q⟧. Devuélvanme los ⟦keep:59,90 €⟧ a ⟦iban:ES22 2100 0813 6102 0047 1935⟧, por favor.
- about: Mexican delivery
  text: hola mi pedido ⟦keep:2000008841273⟧ no llega, es en ⟦address:Calle Fresno 214 int 6⟧, ⟦either:Col. Atlampa⟧. recibe mi tia ⟦name:lupita⟧, cel ⟦phone:55 3847 1920⟧
- about: Brazilian Pix
  text: Oi, fiz o pix e não caiu. CPF ⟦national_id:382.914.657-46⟧, nome ⟦name:Wanderson Alves de Lima⟧. Comprei na ⟦keep:Casas Bahia⟧. zap ⟦phone:(31) 98742-1160⟧
- about: Portuguese invoice
  text: Boa tarde, agradeço fatura com o NIF ⟦national_id:238417590⟧, morada ⟦address:Rua do Almada 312, 2.º Esq⟧, ⟦either:Porto⟧. Cumprimentos, ⟦name:Rui Sequeira⟧
- about: German cancellation
  text: 'Hiermit kündige ich Vertrag ⟦keep:70418826⟧ zum ⟦keep:31.01.2027⟧.


    ⟦name:Hannelore Brückner⟧, geb. ⟦dob:17.04.1961⟧

    ⟦address:Am Mühlgraben 9a⟧

    ⟦either:99084 Erfurt⟧'
- about: German repair
  text: Hallo Herr ⟦name:Özdemir⟧, die ⟦keep:Bosch⟧ Maschine zeigt wieder ⟦keep:E18⟧. Mein Mann ⟦name:Jörg⟧ ist ab 14 Uhr da, ⟦phone:0171/4829063⟧.
- about: French debit
  text: 'Bonjour, voici mon nouvel IBAN : ⟦iban:FR53 3000 4018 3700 0102 4817 392⟧. Merci de prévenir Mme ⟦name:Lavergne⟧. Cdt, ⟦name:Thibault Roussel⟧'
- about: French relay
  text: colis ⟦keep:6A21847390552⟧ bloqué au relais ⟦keep:Victor Hugo⟧ depuis 8 jours, écrivez moi sur ⟦email:maelle.k@orange.fr⟧
- about: Italian utility
  text: Salve, voltura per ⟦name:Gianluca Ferraro⟧, CF ⟦national_id:FRRGLC84C12F205D⟧, fornitura in ⟦address:via Padova 118⟧, ⟦either:Milano⟧. Offerta ⟦keep:Luce Serena⟧.
- about: Dutch parcel
  text: Hoi, pakket ⟦keep:3SABCD4418207⟧ ligt bij de buren maar ik woon op ⟦address:Kerkstraat 41-II⟧. Groetjes, ⟦name:Marloes van der Heijden⟧ ⟦phone:06-28419573⟧
- about: Polish complaint
  text: Dzień dobry, rozmawiałam z panem ⟦name:Krzysztofem Wójcikiem⟧ o reklamacji ⟦keep:RK/2026/4418⟧. PESEL ⟦national_id:89031204562⟧. ⟦name:Agata Sroka⟧
- about: Turkish line
  text: Merhaba, ben ⟦name:Selin Karadağ⟧. TC ⟦national_id:38471926550⟧, hattım ⟦phone:0532 418 72 96⟧. ⟦keep:Mavi⟧ siparişim için SMS gelmiyor.
- about: Russian courier
  text: Здравствуйте, заказ ⟦keep:48210-7731⟧ привезите на ⟦address:ул. Бажова, д. 14, кв. 52⟧. Получит ⟦name:Ольга Сергеевна Лапина⟧, тел. ⟦phone:8 916 482-17-30⟧.
- about: Chinese address
  text: 你好，订单⟦keep:2026122844170392⟧地址改成⟦either:杭州市西湖区⟧⟦address:文三路258号3幢502室⟧，收件人⟦name:周晓燕⟧，电话⟦phone:13857104926⟧。
- about: Chinese identity
  text: 实名认证一直失败，我叫⟦name:郭建军⟧，身份证⟦national_id:370102198507143317⟧，手机是⟦keep:华为Mate 60⟧。
- about: Japanese login
  text: お世話になっております。⟦keep:山善商事⟧の⟦name:長谷川⟧です。⟦email:hasegawa.m@yamazen-shoji.jp⟧でログインできません。⟦phone:090-4827-1163⟧までご連絡ください。
- about: Korean refund
  text: 환불 계좌는 ⟦keep:국민은행⟧ ⟦iban:482102-04-317596⟧ 예금주 ⟦name:박서윤⟧입니다. 주문번호 ⟦keep:20261227-004182⟧ 확인 부탁드려요.
- about: Arabic order
  text: السلام عليكم، أنا ⟦name:فهد العتيبي⟧، طلبي رقم ⟦keep:7741820⟧ من ⟦keep:جرير⟧ لم يصل. جوالي ⟦phone:0554182763⟧
- about: Indonesian top-up
  text: kak saldo blm masuk, sy tf dr BCA ⟦iban:5271048836⟧ a.n. ⟦name:Dwi Handayani⟧ sebesar ⟦keep:Rp250.000⟧. wa ⟦phone:081284716390⟧
- about: Vietnamese delivery
  text: Shop ơi giao giúp mình tới ⟦address:47/12 Nguyễn Trãi⟧, ⟦either:Quận 5⟧. Người nhận ⟦name:Trần Thị Mỹ Duyên⟧, sđt ⟦phone:0908 417 263⟧. Mã đơn ⟦keep:SPXVN04182736⟧.
