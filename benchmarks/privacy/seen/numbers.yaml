# Model-labelled: addresses, phones, id numbers and accounts in prose.
- about: numbers 1
  text: "Call me on ⟦phone:07911 123456⟧ after six, it's about order ⟦keep:4471 2290 18⟧."
- about: numbers 2
  text: "Tel. ⟦phone:030 / 2345 6789⟧, ⟦address:Karl-Marx-Straße 112a⟧, 12043 Berlin"
- about: numbers 3
  text: "Joignable au ⟦phone:06 12 34 56 78⟧. J'habite ⟦address:14 bis rue de la Paix⟧, 75002 Paris."
- about: numbers 4
  text: "Mi móvil es ⟦phone:612 345 678⟧ y mi DNI ⟦national_id:12345678Z⟧. Vivo en ⟦address:Calle de Alcalá 45⟧, ⟦address:3º B⟧."
- about: numbers 5
  text: "Meu CPF é ⟦national_id:390.533.447-05⟧, celular ⟦phone:(11) 98765-4321⟧, ⟦address:Rua Augusta, 1500⟧, ⟦address:apto 42⟧."
- about: numbers 6
  text: "Abito in ⟦address:Via Giuseppe Verdi 8⟧, codice fiscale ⟦national_id:RCCMNL83S18D969H⟧."
- about: numbers 7
  text: "Mijn BSN is ⟦national_id:111222333⟧, adres ⟦address:Keizersgracht 123⟧, bel me op ⟦phone:06-12345678⟧."
- about: numbers 8
  text: "Personnummer ⟦national_id:880320-0016⟧, ⟦address:Storgatan 12⟧, 114 55 Stockholm"
- about: numbers 9
  text: "Jeg bor på ⟦address:Nørrebrogade 45⟧, tlf. ⟦phone:20 12 34 56⟧."
- about: numbers 10
  text: "Osoite on ⟦address:Mannerheimintie 12⟧, henkilötunnus ⟦national_id:131052-308T⟧."
- about: numbers 11
  text: "PESEL ⟦national_id:44051401359⟧, ⟦address:ul. Marszałkowska 10/12⟧, tel. ⟦phone:601 234 567⟧"
- about: numbers 12
  text: "Адрес: Москва, ⟦address:ул. Тверская, д. 7⟧, ⟦address:кв. 15⟧. Телефон ⟦phone:8 (916) 123-45-67⟧."
- about: numbers 13
  text: "Bydlím na adrese ⟦address:Vinohradská 1511/230⟧, 100 00 Praha."
- about: numbers 14
  text: "Adresim ⟦address:Bağdat Caddesi No: 45⟧ ⟦address:Daire 7⟧, TC kimlik no ⟦national_id:17291716060⟧."
- about: numbers 15
  text: "⟦address:Flat No. 302⟧, ⟦address:14 MG Road⟧, Bengaluru. Mobile ⟦phone:98765 43210⟧, PAN ⟦national_id:ACUPA7085R⟧."
- about: numbers 16
  text: "My Aadhaar number is ⟦national_id:2341 2341 2346⟧ and the UTR is ⟦keep:309812345678⟧."
- about: numbers 17
  text: "住所は東京都渋谷区⟦address:神南1-2-3⟧です。電話は⟦phone:090-1234-5678⟧。"
- about: numbers 18
  text: "マイナンバーは⟦national_id:6214 9832 0257⟧です。注文番号は⟦keep:250-1234567-7654321⟧。"
- about: numbers 19
  text: "주소는 서울 강남구 ⟦address:테헤란로 152⟧, ⟦address:101동 1203호⟧이고 연락처는 ⟦phone:010-2345-6789⟧입니다."
- about: numbers 20
  text: "주민등록번호 ⟦national_id:971013-9019902⟧, 계좌번호 ⟦iban:110-234-567890⟧"
- about: numbers 21
  text: "请寄到朝阳区⟦address:幸福小区3栋2单元501室⟧，订单号⟦keep:13812345679⟧。"
- about: numbers 22
  text: "台北市大安區⟦address:信義路三段147號⟧，手機⟦phone:0912-345-678⟧"
- about: numbers 23
  text: "my social is ⟦national_id:529 41 7788⟧ and i live at ⟦address:418 maple ave⟧"
- about: numbers 24
  text: "Passport number: ⟦national_id:X4829173⟧, expires ⟦keep:2031-04-05⟧."
- about: numbers 25
  text: "Driver's licence ⟦national_id:D123-4567-8901⟧ was used for the rental."
- about: numbers 26
  text: "Sort code ⟦iban:20-45-77⟧, account ⟦iban:43918826⟧, amount ⟦keep:1 250 000⟧."
- about: numbers 27
  text: "My SIN is ⟦national_id:130 692 544⟧; my wife's TFN is ⟦national_id:123 456 782⟧."
- about: numbers 28
  text: "Meine Steuer-ID lautet ⟦national_id:36 574 261 809⟧, Rechnung ⟦keep:2024-001234⟧."
- about: numbers 29
  text: "Numéro de sécurité sociale : ⟦national_id:2 95 10 99 126 111 93⟧"
- about: numbers 30
  text: "Write to ⟦address:PO Box 4471⟧ or ⟦address:Postfach 10 20 30⟧."
- about: numbers 31
  text: "⟦address:Unit 5⟧, ⟦address:88 George Street⟧, Sydney; ⟦phone:0412 345 678⟧ or ⟦phone:(02) 9876 5432⟧"
- about: numbers 32
  text: "Ship to ⟦address:7731 Miller Heights⟧ ⟦address:Apt. 204⟧, ⟦either:Dayton⟧, OH 45402"
- about: numbers 33
  text: "Reach me at 5 pm: ⟦email:dana.roe at gmail dot com⟧ or ⟦email:dana[at]roe[.]org⟧"
- about: numbers 34
  text: "Почта: ⟦email:иван.петров@почта.рф⟧"
- about: numbers 35
  text: "Upgrade to ⟦keep:10.2.0.4⟧; the login came from ⟦ip:81.2.69.142⟧."
- about: numbers 36
  text: "We ordered ⟦keep:2 Hard Drive enclosures⟧ and ⟦keep:4 Google Drive⟧ seats."
- about: numbers 37
  text: "The API call ⟦keep:1735689600⟧ failed with error ⟦keep:0800 7005 12⟧ at ⟦keep:05.01.2024 10:30⟧."
- about: numbers 38
  text: "I called on ⟦keep:12-03-2024⟧ about my phone, IMEI ⟦keep:356938035643809⟧."
- about: numbers 39
  text: "AWS account ⟦keep:123456789012⟧ is on firmware ⟦keep:4.1.0.22⟧, tracking ⟦keep:0034 0434 1610 9401⟧."
- about: numbers 40
  text: "Paid ⟦keep:via PayPal 3⟧ times, see ⟦keep:Spring 5⟧ and ⟦keep:Unit 3⟧ of the course."
- about: numbers 41
  text: "The phone costs ⟦keep:1 299 000⟧ won, the passport fee is ⟦keep:13000⟧ yen."
- about: numbers 42
  text: "⟦keep:for (int i = 0; i < 1000000; i++) call(12345678);⟧"
