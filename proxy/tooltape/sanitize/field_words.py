"""Field names in other languages, put into English so that each rule is written once.

nombreCliente -> name_customer        Geburtsdatum -> dob        endereço -> address
"""

import re
import unicodedata
from functools import lru_cache

from tooltape.wire.fields import snake

_WORDS = {
    "name": "nombre nom nome naam navn namn nama nazwa isim",
    "full_name": "nombre_completo nom_complet nome_completo ad_soyad ho_ten nama_lengkap"
    " vollstandiger_name volledige_naam",
    "real_name": "氏名 お名前 フリガナ 성명 фио",
    "first_name": "vorname prenom voornaam fornavn fornamn etunimi imie primer_nombre nombres"
    " primeiro_nome nama_depan имя",
    "middle_name": "отчество patronymic",
    "last_name": "nachname familienname geburtsname nom_de_famille apellido apellidos cognome"
    " apellido_paterno apellido_materno sobrenome achternaam efternamn etternavn sukunimi nazwisko"
    " soyad soyadi nama_belakang фамилия",
    "customer": "kunde kunden cliente clientes klant klient musteri pelanggan клиент 顧客 고객",
    "customer_name": "kundenname klantnaam 고객명 顧客名",
    "user": "usuario usuarios utilisateur utente benutzer gebruiker пользователь",
    "contact": "contacto contato contatto kontakt ansprechpartner contactpersoon 担当者",
    "recipient": "empfanger destinatario destinataire ontvanger odbiorca получатель 수령인 宛名"
    " receptor penerima alici mottagare modtager",
    "sender": "absender remitente remetente expediteur mittente отправитель pengirim afzender",
    "holder": "titular titulaire kontoinhaber karteninhaber intestatario 예금주",
    "buyer": "comprador pagador acheteur kaufer покупатель",
    "company": "firma empresa entreprise societe azienda bedrijf",
    "company_name": "nome_fantasia razao_social razon_social raison_sociale ragione_sociale"
    " firmenname bedrijfsnaam",
    "agent": "agente atendente asesor vendedor vendeur conseiller berater bearbeiter sachbearbeiter"
    " mitarbeiter medewerker responsable responsavel responsabile менеджер 담당자",
    "email": "correo correo_electronico courriel почта メール メールアドレス 이메일",
    "phone": "telefon telefono telefone telefoon telefonnummer telefoonnummer rufnummer handy"
    " handynummer mobil mobilnummer movil celular cellulare telemovel telepon puhelin телефон"
    " 電話 電話番号 携帯番号 전화번호 휴대폰 연락처",
    "address": "adresse anschrift lieferadresse rechnungsadresse direccion domicilio endereco"
    " morada indirizzo adres adress alamat osoite адрес 住所 주소 상세주소",
    "street": "strasse calle rue rua logradouro straat ulica gatuadress sokak улица",
    "house_number": "hausnummer hausnr huisnummer numero_civico numero_exterior 番地",
    "number": "numero nummer numer номер",
    "city": "stadt ort ciudad ville cidade citta plaats woonplaats miasto город",
    "postcode": "plz postleitzahl codigo_postal code_postal cep kod_pocztowy 郵便番号 우편번호",
    "dob": "geburtsdatum geburtstag fecha_nacimiento fecha_de_nacimiento date_naissance"
    " date_de_naissance data_nascimento data_de_nascimento data_nascita data_di_nascita"
    " geboortedatum data_urodzenia dogum_tarihi tanggal_lahir дата_рождения 生年月日 생년월일",
    "national_id": "dni curp cedula pesel bsn personnummer codice_fiscale steuer_id nric tckn"
    " паспорт снилс 주민등록번호",
    "account_number": "kontonummer rekeningnummer clabe 口座番号 계좌번호",
    "latitude": "latitud breitengrad широта 纬度 緯度 위도",
    "longitude": "longitud langengrad долгота 经度 経度 경도",
}
_ENGLISH = {word: english for english, words in _WORDS.items() for word in words.split()}
_ACCENTED = re.compile("[\u00c0-\u024f]")


@lru_cache(maxsize=8192)
def field_of(name: str) -> str:
    """In snake case and English, without Salesforce's `__c`."""
    field = snake(name.removesuffix("__c"))
    plain = _ACCENTED.sub(lambda c: unicodedata.normalize("NFD", c[0])[0], field.replace("ß", "ss"))
    return _ENGLISH.get(plain) or "_".join(_ENGLISH.get(word, word) for word in plain.split("_"))
