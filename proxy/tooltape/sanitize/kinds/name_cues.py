"""What the words before a name say of it, in many languages."""

import re
from enum import IntEnum

from tooltape.sanitize.kinds.name_lists import fold, phrases, words


class Cue(IntEnum):
    """How surely a person's name follows."""

    AGAINST = -2
    """An assistant's persona, or a name in source code."""
    THING = -1
    """A place or thing, unless it is plainly a full name: "in Florence", "the Madison"."""
    NONE = 0
    LIKELY = 1
    """As after "this is", where a product may stand too."""
    ADDRESSED = 2
    """A greeting or signature."""
    SURE = 3


_ABBREVIATED = words(
    "mr mrs ms mx dr dra prof rev sr sra srta mme mlle sig dott dhr mevr hr fr attn smt sgt capt"
)
TITLES = _ABBREVIATED | words(
    """miss mister madam doctor professor señor señora señorita doña senhor senhora monsieur madame
    herr herrn frau signor signora signore meneer mevrouw heer pani panie panem panią panu
    sayın bapak ibu pak shri
    господин госпожа السيد السيدة श्री श्रीमती"""
)
INTRODUCTIONS = phrases(
    """my name is, my name's, name is, names are, surname is, last name, first name, surname,
    full name, by the name of, under the name, under the name of, me llamo, mi nombre es, se llama,
    mi apellido es, meu nome é, me chamo, chamo me, je m'appelle, mon nom est, mein name ist,
    ich heiße, ich heisse, mi chiamo, mio nome è, mijn naam is, ik heet, nazywam się, mam na imię,
    benim adım, ismim, меня зовут, мене звати, nama saya, tên tôi là, tôi tên là, tên em là,
    mình tên là, em tên là, jag heter, jeg heter, jeg hedder, mitt namn är, jmenuji se, nimeni on,
    mă numesc, numele meu este, ονομάζομαι, jina langu ni, اسمي, मेरा नाम, mera naam, שמי"""
)
GREETINGS = phrases(
    """hi, hello, hey, dear, hiya, morning, afternoon, evening, welcome, welcome back, sorry,
    congratulations, hola, estimado, estimada, querido, querida, buenos días, buenas tardes, olá,
    oi, prezado, prezada, bom dia, boa tarde, bonjour, bonsoir, salut, cher, chère, hallo, liebe,
    lieber, guten tag, ciao, gentile, buongiorno, salve, beste, hoi, geachte, cześć, witaj,
    dzień dobry, merhaba, здравствуйте, привет, уважаемый, уважаемая, добрый день, chào, halo, hej,
    namaste"""
)
_SIGN_OFFS = phrases(
    """thanks, thank you, thx, regards, sincerely, cheers, best, wishes, yours, faithfully, truly,
    warmly, respectfully, signed, in advance, saludos, saludo, atentamente, gracias, obrigado,
    obrigada, atenciosamente, cumprimentos, abraços, cordialement, merci, grüße, grüßen, grüsse,
    gruß, danke, mfg, saluti, grazie, groet, groeten, groetjes, pozdrawiam, poważaniem,
    saygılarımla,
    teşekkürler, уважением, спасибо, trân trọng, terima kasih, hälsningar, hilsen, mvh"""
)
SELF = phrases(
    """this is, i'm, im, i am, it's, its, he's, hes, she's, shes, call me, soy, sou, sou o, sou a,
    aqui é, je suis, ich bin,
    hier ist, hier spricht, sono, ik ben, jestem, adım, это, tôi là, saya, أنا"""
)
_LEADS = SELF | phrases(
    """on behalf of, attention, c o, cc, named, called, name, contact, ask, ask for, tell, told,
    spoke to, spoke with, speak to, speak with, speaking with, speaking to, talked to, talk to,
    meet, met, meeting with, assigned to, addressed to, belongs to, signed by, approved by,
    reported by, written by, submitted by, requested by, reviewed by, handled by, according to,
    customer, client, patient, passenger, guest, user, agent, employee, student, colleague, manager,
    driver, tenant, caller, recipient, holder, cardholder, nurse, officer, author, applicant,
    beneficiary, wife, husband, son, daughter, mother, father, mom, mum, dad, brother, sister,
    friend, partner, neighbour, neighbor, cliente, paciente, nombre, nombre de, nome, nome de, nom,
    nom de, kunde, kundin, naam, klant, klient, müşteri, клиент, получатель, фио, atas nama, nama,
    anh, chị, ông, pan, người nhận, mann, sohn, tochter, tía, tío, esposa, esposo, hijo, hija,
    booked under, it's under, named him, named her, titular, intestato a, naam van,
    nachbar, nachbarin, voisin, voisine, vecino, vecina, vizinho, vizinha, marido, mari, moglie,
    marito, filho, filha, fils, fille, mutter, vater, kollege, kollegin, aunt, uncle, cousin,
    grandmother, grandfather, roommate, landlord, boss, girlfriend, boyfriend, fiancé, fiancée,
    gift for, handing to, escalated to, transferred to, forwarded to, sent to"""
)
_THINGS = words(
    """the a an in at near our your via visit visiting en em à nach im der das dem zum zur
    aus в"""
)
_AGAINST = phrases(
    """you are, you're, your name is, act as, assistant named, assistant called, company name is,
    product name is, file name is, model name is, class, new, import, def, extends, interface,
    struct, const, func, function"""
)
_CUES = {
    **dict.fromkeys(_THINGS, Cue.THING),
    **dict.fromkeys(_LEADS, Cue.LIKELY),
    **dict.fromkeys(GREETINGS | _SIGN_OFFS, Cue.ADDRESSED),
    **dict.fromkeys(TITLES | INTRODUCTIONS, Cue.SURE),
    **dict.fromkeys(_AGAINST, Cue.AGAINST),
}
CUE_WORDS = frozenset(cue for cue in _CUES if " " not in cue) - {
    "anh",
    "son",
    "pan",
    "ong",
    "chi",
    "mann",
    "tia",
    "mari",
    "filho",
    "vater",
    "boss",
    "cousin",
    "voisin",
}
_WORD = re.compile(r"[\w'\u0900-\u0963]+")
_PARTICLES = re.compile(r"(?<= )v[ao]n (?:de[nr]? )?$")
_ASKS_A_NAME = re.compile(r"\byour (?:\w+ )?(?:sur)?name(?:,? please)?\?\s+(?:\w+: )?$")
_REACH = 48


def cue_before(text: str, start: int) -> Cue:
    """The longest phrase counts: "name is" is sure, and "your name is" is not."""
    before = _PARTICLES.sub("", fold(text[max(0, start - _REACH) : start]))
    if not (last := _WORD.findall(before)[-4:]):
        return Cue.NONE
    if _ASKS_A_NAME.search(before):
        return Cue.ADDRESSED
    gap = before.rpartition(last[-1])[2].strip(' \t*"')
    for count in range(len(last), 0, -1):
        phrase = " ".join(last[-count:])
        if (cue := _CUES.get(phrase)) and _may_part(phrase, cue, gap):
            return cue
    return Cue.LIKELY if gap.endswith(("\n--", "\n--\n", "\n—")) else Cue.NONE


def _may_part(phrase: str, cue: Cue, gap: str) -> bool:
    if phrase in _SIGN_OFFS:
        return not gap.strip(" ,!-–\r\n") or gap.startswith(".\n")
    if gap == ".":
        return phrase in _ABBREVIATED
    return not gap or (cue > Cue.NONE and gap in (",", ":") and (cue, gap) != (Cue.SURE, ","))
