# Model-labelled, by the author of the rules for names.
- about: introduction
  text: "Hello, my name is ⟦name:Gwendolyn Abernathy⟧ and I was charged twice."
- about: lower case chat
  text: "hi this is ⟦name:priya raman⟧, where is my parcel"
- about: lower case introduction
  text: "my name is ⟦name:tunde okafor⟧ and i need a refund"
- about: signature
  text: "The lamp arrived broken.\n\nKind regards,\n⟦name:Oyelaran Whitcombe⟧\n⟦keep:Head of Purchasing⟧"
- about: greeting
  text: "Hi ⟦name:Mark⟧,\n⟦keep:Will⟧ you send it by ⟦keep:Friday⟧? ⟦keep:Mark⟧ the ticket as solved.\nThanks,\n⟦name:Zsófia⟧"
- about: titles
  text: "Dr. ⟦name:Okonkwo⟧ referred Mrs van der ⟦name:Merwe⟧ to ⟦keep:St Mary Hospital⟧."
- about: transcript
  text: "⟦name:Jamal⟧: it still fails\n⟦keep:Agent⟧: Sorry, ⟦name:Jamal⟧. I asked ⟦keep:Billing⟧.\n⟦name:Ingrid⟧ (support): fixed"
- about: behalf
  text: "I write on behalf of ⟦name:Henrik Lindqvist⟧, who banks with ⟦keep:Morgan Stanley⟧."
- about: attention
  text: "Attn: ⟦name:Rosalind Featherstone⟧, ⟦keep:Wells Fargo⟧, ⟦keep:San Francisco⟧"
- about: lone first name
  text: "Could you send the results to ⟦name:Kayla⟧ before the review?"
- about: lone at the start
  text: "⟦name:Marcus⟧, your appointment is confirmed for ⟦keep:June⟧."
- about: lone surname
  text: "The report by ⟦name:Gutierrez⟧ covers the ⟦keep:Austin⟧ office."
- about: possessive
  text: "⟦name:Natalie⟧'s card was declined at ⟦keep:Victoria Station⟧."
- about: verb first
  text: "Call ⟦name:Ana Reyes⟧ about the ⟦keep:Ralph Lauren⟧ order."
- about: initial
  text: "The lease was signed by ⟦name:Harold⟧ J. ⟦name:Pruitt⟧ in ⟦keep:Florence⟧."
- about: hyphens
  text: "Please add ⟦name:Marie-Claire Dubois-Laurent⟧ to the booking."
- about: capitals
  text: "Passenger ⟦name:MARIA GONZALEZ⟧ missed the flight to ⟦keep:MIA⟧."
- about: unknown given name
  text: "We refunded ⟦name:Xochiquetzal Hernandez⟧ yesterday."
- about: assistants
  text: "I asked ⟦keep:Alexa⟧ and ⟦keep:Claude⟧ about ⟦keep:Johnson & Johnson⟧ shares."
- about: persona
  text: "You are ⟦keep:Emma⟧, a support agent for ⟦keep:Harley Davidson⟧."
- about: heading
  text: "⟦keep:How To Reset Your Password⟧\n⟦keep:Grant Access To Shared Folders⟧\n⟦keep:Bill Payment Options⟧"
- about: code
  text: "⟦keep:const user = new Parser(Martin.config); class Ada extends Base⟧"
- about: not introductions
  text: "⟦keep:This is Urgent⟧. ⟦keep:I'm Sorry⟧. ⟦keep:I am German⟧. ⟦keep:this is fine⟧, ⟦keep:i'm waiting⟧."
- about: team
  text: "Dear ⟦keep:Customer Service⟧, hello ⟦keep:Team⟧. Thanks, ⟦keep:Acme Support⟧"
- about: Spanish
  text: "Hola, me llamo ⟦name:Íñigo Etxeberria⟧ y vivo en ⟦keep:Santiago⟧. Saludos, ⟦name:Íñigo⟧"
- about: Portuguese
  text: "Bom dia, meu nome é ⟦name:Thaís⟧ da ⟦name:Conceição⟧ e moro em ⟦keep:São Paulo⟧."
- about: French
  text: "Bonjour, je m'appelle ⟦name:Maëlle Le Goff⟧. Cordialement, ⟦name:Maëlle⟧"
- about: German
  text: "Sehr geehrte Frau ⟦name:Özdemir⟧, ⟦keep:Ihre Bestellung⟧ ist unterwegs. Viele Grüße\n⟦name:Jörg Baumgärtner⟧"
- about: Italian
  text: "Buongiorno, sono ⟦name:Giulia Esposito⟧, scrivo da ⟦keep:Roma⟧."
- about: Dutch
  text: "Mijn naam is ⟦name:Sjoerd⟧ van den ⟦name:Broek⟧. Met vriendelijke groet, ⟦name:Sjoerd⟧"
- about: Polish
  text: "Dzień dobry, nazywam się ⟦name:Małgorzata Wiśniewska⟧."
- about: Turkish
  text: "Merhaba, benim adım ⟦name:Çağla Yıldırım⟧. ⟦keep:Siparişim⟧ gelmedi."
- about: Russian
  text: "Здравствуйте, меня зовут ⟦name:Ольга Смирнова⟧. ⟦keep:Заказ⟧ не пришёл."
- about: Chinese
  text: "我叫⟦name:林婉清⟧，收件人⟦name:陈建国⟧，⟦keep:晚高峰⟧别送。"
- about: Chinese honorific
  text: "请联系⟦name:赵⟧女士，⟦keep:客户反馈⟧说⟦keep:快递员⟧没来。"
- about: Japanese
  text: "⟦name:山田太郎⟧と申します。⟦name:佐藤⟧様に⟦keep:お客様⟧の⟦keep:製品仕様⟧を送りました。"
- about: Korean
  text: "안녕하세요, 제 이름은 ⟦name:김민수⟧입니다. ⟦keep:고객님⟧ 감사합니다."
- about: Arabic
  text: "مرحبا، اسمي ⟦name:خالد المنصور⟧ و ⟦keep:أريد⟧ استرداد المبلغ"
- about: Hindi
  text: "नमस्ते, मेरा नाम ⟦name:राहुल शर्मा⟧ है और ⟦keep:ऑर्डर⟧ नहीं आया"
- about: Vietnamese
  text: "Tôi tên là ⟦name:Nguyễn Thị Hương⟧, ở ⟦keep:Hà Nội⟧."
- about: Indonesian
  text: "Halo, nama saya ⟦name:Dewi Lestari⟧ dari ⟦keep:Bandung⟧."
- about: two people
  text: "⟦name:Priyanka⟧ and ⟦name:Mohammed Al-Farsi⟧ share the ⟦keep:Premium Plan⟧."
