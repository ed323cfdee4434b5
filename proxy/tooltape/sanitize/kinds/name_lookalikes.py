"""Words that look like a person's name and are none."""

import re

from tooltape.sanitize.kinds.name_cues import CUE_WORDS
from tooltape.sanitize.kinds.name_lists import everyday_words, phrases, words

ROLES = words(
    """billing sales support admin administrator team staff service services customer customers
    user guest agent assistant system bot operator accounts accounting finance legal security
    marketing engineering operations shipping returns payments helpdesk office test info"""
)
NEVER_NAMES = (CUE_WORDS | ROLES) | words(
    """i i'm i've i'd i'll we you he she it they me us my his her their this that these those there
    here and or but if so as of on to for from by with about after before when while where what who
    why how which is are was were be been am has have had does did not no yes ok okay please pls
    also then just can could would should all any some both each every everyone everybody folks
    guys sir sirs again still now today tomorrow yesterday very too btw re fw fwd subject date note
    id error warning true false none null unknown bearer basic jr phd md
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat gmt utc january
    february march july september october november december feb apr aug sept oct nov dec
    y e et und ich sie wir ihr ihre mein meine ik je vous mi tu yo eu ve dan ile и я
    herren damen doktor equipo equipe todos tous tutti zusammen
    و من في على لدي أريد ورقم رقم है हैं और जी का की को ने hai"""
)
"""These end a name."""

MONTHS = words("april may june august jan mar jun jul abril mai maio mayo julio juli juni avril")
THING_ENDINGS = words(
    """street st road rd avenue ave boulevard blvd drive way court place square plaza terrace
    station airport bridge tower center centre mall market city county state island islands beach
    bay valley falls springs heights river harbor harbour creek gardens university college school
    institute academy hospital clinic museum library stadium arena theatre theater memorial hotel
    inn resort suites cafe restaurant inc llc ltd gmbh corp co corporation company group holdings
    plc llp ag sa bank capital partners associates foundation trust fund insurance airlines airways
    air motors labs systems technologies solutions consulting logistics industries store shop pro
    max plus mini ultra edition collection series plan award prize act cup chair sofa desk lamp
    jacket dress boots straße strasse platz allee weg"""
)
THING_OPENINGS = words(
    """san santa santo são saint st sankt los las fort port lake mount cape north south east west
    hotel café rue calle avenida avenue rua via viale piazza plaza jalan ul улица hurricane storm
    project amazon google apple microsoft"""
)
BRANDS = phrases(
    """morgan stanley, ralph lauren, wells fargo, goldman sachs, calvin klein, tommy hilfiger,
    hugo boss, louis vuitton, michael kors, charles schwab, john deere, john lewis, walt disney,
    tim hortons, harley davidson, mercedes benz, aston martin, alfa romeo, lockheed martin,
    kate spade, marc jacobs, tom ford, ted baker, paul smith, estée lauder, christian dior,
    giorgio armani, jack daniel, johnnie walker, fannie mae, freddie mac, merrill lynch, dow jones,
    edward jones, jp morgan, philip morris, eli lilly, levi strauss, trader joe, papa john,
    neiman marcus, warby parker, herman miller, martens, pepper, monte carlo, earl grey, ray ban,
    claude, alexa, siri, cortana, gemini, watson, jenkins, cassandra, django, mercedes, tesla, ford,
    dell, zara, chanel, visa, chase, hilton, wendy, mcdonald, macy, disney, nike, adobe, oracle,
    stripe, shopify, zendesk, slack, uber, klarna, lexus, kia, porsche, bosch, siemens, philips,
    java, python, linux, kafka, redis, jira, azure, aurora, athena, sonnet, mac, marriott, hermes"""
)
PLACES = phrases(
    """austin, dallas, houston, denver, phoenix, orlando, charlotte, madison, savannah, lincoln,
    jackson, cleveland, boston, brooklyn, york, paris, london, berlin, sydney, adelaide, victoria,
    florence, milan, roma, vienna, geneva, valencia, santiago, lima, chelsea, hamilton, wellington,
    alberta, carolina, dakota, asia, africa, america, europa, lyon, hà nội, sri lanka, hong kong,
    tel aviv, santa fe, ann arbor, palo alto, rio de janeiro, ho chi minh"""
)

_WORDS_TOO = words(
    """will mark bill grace hope faith joy rose lily daisy ivy iris violet amber ruby pearl jade
    crystal dawn summer autumn winter sky star sunny angel art pat rob sue jack frank grant chase
    chip cliff dean don drew earl gene guy hunter mason carter cooper miles max nick norm ray rich
    rod rocky rusty sandy skip wade ward win young major king queen prince princess royal noble
    hazel olive ginger honey candy cherry coral ivory ebony scarlet sage willow holly heather
    harmony melody destiny charity justice liberty trinity genesis journey mercy patience unique
    precious diamond emerald golden silver sterling cash penny buck lane reed stone clay forest
    river brook storm rain fleet alpha beta delta omega nova echo ace atlas alias auto christian
    roman german french english spanish irish dutch chinese american british canadian indian
    italian refund invoice ticket login logout password app email premium express prime urgent
    pending checkout tracking delivery warranty subscription api dashboard portal cloud server
    baker cook fisher porter walker turner marshall bishop fox wolf swift hardy berry cotton kit
    non upgrade cabin baggage economy basic expertise overview summary settings setup config admin
    sync backup export download upload integration workspace enterprise starter deluxe classic
    digital mobile online wireless portable organic vintage cart coupon voucher promo gift bundle
    inbox calendar analytics webhook token browser desktop tablet laptop printer router firmware
    escalate verify update reset resend retry ping notify unsubscribe reschedule kindly
    edit tab doc len fate invalid incorrect misspelt spelt spell blank found taken shown"""
)
_ENDING = re.compile(r"(?:s|es|ed|ing|ly|er)$")
_BEFORE_AN_ORDER = re.compile(r"(?:^|[.!?\n]|\b[Pp]lease|\b[Tt]hen)[ *-]*$")
# Only things may follow: "Bill the plumber" is a person, and so is "Mark the order is late".
_ORDER = re.compile(
    r"(?:Mark|Bill|Grant|Chase)( as (?:(?:re)?solved|closed|done|(?:un)?read|paid|urgent|spam)\b"
    r"| (?:it|this|them|all) as\b| (?:the|this|that|an?|each|every|all|my|your) (?:ticket|order"
    r"|issue|case|task|item|invoice|message|conversation|request|refund|payment|account|card)s?"
    r"(?=[.\n]|$| (?:as|(?:re)?solved|closed|done|when|once|if)\b))"
)
_ABSTRACT = re.compile(r"...(?:tions?|sions?|ments?|ness|ities|ity|able|ful|ware|ized|ated)$")


def is_everyday(word: str) -> bool:
    """Whether English has it as a plain word."""
    return word in _WORDS_TOO or word in MONTHS or word in everyday_words("en_US")


def is_inflected(word: str) -> bool:
    """Like Shipped and Settings. So are some names, such as Banks."""
    stem = _ENDING.sub("", word)
    stems = (stem, stem + "e", stem[:-1]) if stem != word and len(stem) > 3 else ()
    return any(map(is_everyday, stems)) or bool(_ABSTRACT.search(word))


def as_an_order(text: str, start: int) -> re.Match[str] | None:
    """Where a name is a verb, as in "Mark the ticket". Group 1 is its object."""
    found = _ORDER.match(text, start)
    return found if found and _BEFORE_AN_ORDER.search(text[max(0, start - 10) : start]) else None


def is_everyday_abroad(word: str) -> bool:
    return word in everyday_words("de_DE fr_FR es_ES it_IT nl_BE pl_PL ru_RU")


CHINESE_WORDS = words(
    """高峰 高速 高兴 高级 高端 高度 高原 高山 高明 高手 高大 方向 方便 方法 方式 方面 方案 方圆
    马上 黄金 黄河 黄山 江山 江南 江苏 白天 白云 白色 白雪 金额 金融 金牌 余额 周末 周一 周二 周三
    周四 周五 周六 周日 周期 周到 时间 任何 任务 文件 文明 文章 安全 安装 安排 安静 程序 程度 成功
    单号 常见 康复 王国 王牌 张开 陈述 许可 许多 谢谢 田野 石头 夏天 宁静 杨柳 林业 罗列 于是 向上
    关于 关闭 全部 包裹 付款 支付 路线 万一 应该 查询 信息 申请 反馈 满意 经理 经常 需要 相关 那边
    曾经 何时 须知 商品 尚未 明天 权益 管理 计划 留言 连接 解决 通知 通过 平台 用户 东西"""
)
