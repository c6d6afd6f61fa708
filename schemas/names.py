"""Every list of words by which a column's name or a class's label is read, and the one way to split either."""

import re
from typing import Literal

CAMEL_HUMP = re.compile(r"(?<=[a-zß-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
WORD = re.compile(r"\d+|[^\W\d_]+")

# Keys. Each pattern in this module is matched against all the words of a name, by `is_named`.
PEOPLE = "customer|cust|client|patient|user|subject|member|employee|student|participant|respondent|household|person"
CASES = (
    "account|acct|order|invoice|policy|loan|claim|case|contract|ticket|transaction|txn|application|session|visit|"
    "device|machine|serial|record|row|card|phone|emp|company|passenger|booking|reference|sample|player"
)
THINGS = f"{CASES}|product|item|store|shop|vendor|supplier|movie"
CODE_WORDS = ("id", "no", "nr", "code", "key", "ref", "sku", "zip")  # a name that ends in one measures nothing
KEY_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|key|identifier)|id .*|(.* )?({PEOPLE}|{THINGS}) ?(id|no|nr|nbr|num|number|code|ref)"
    rf"|({PEOPLE})( ?name)?|sku|e ?mail( address)?|row|rownames?|unnamed 0"
)
PLACES = "hospital|clinic|ward|school|branch|site|centre|center|plant|farm|firm|team|agent|doctor|teacher|driver|animal"
KINDS = (
    "region|area|zone|district|neighbou?rhood|city|town|county|state|province|country|territory|market|type|kind|class|"
    "category|cat|segment|group|status|level|grade|tier|band|channel|source|sector|industry|department|dept|occupation|"
    "job|role|education|purpose|reason|plan|method|brand|make|colou?r|currency|language|period|year|month|week|day|hour|age"
)
PLAIN_KEY_NAME = re.compile(rf"(.* )?(id|uuid|guid|identifier)|id .*|(.* )?({PEOPLE}|{THINGS}|{PLACES}) ?(id|key)")
ENTITY_NAME = re.compile(
    rf"(.* )?({PEOPLE}|{PLACES}|store|shop|machine|device)( ?(name|no|nr|nbr|num|number|code|ref))?"
)
# What a model is asked about afresh, where products and sellers come back.
SUBJECT_NAME = re.compile(rf".*\b({PEOPLE}|{CASES}|{PLACES}|e ?mail) ?(id|no|nr|nbr|num|number|code|ref|key)?\b.*")
CATALOGUE_NAME = re.compile(
    r".*\b(product|item|article|sku|part|model|brand|movie|seller|vendor|supplier|merchant|publisher|carrier)(id)?\b.*"
)
PERSONAL_NAME = re.compile(
    rf"(.* )?(({PEOPLE}|first|last|full|given|family|sur|fore|middle|contact) ?name|e ?mail|address)( \d+)?"
)
WORDING_NAME = re.compile(r".*(product|item|article|title|descr|subject|comment|note|text|message|remark|summary).*")
HONORIFICS = frozenset({"mr", "mrs", "ms", "miss", "dr", "herr", "frau", "mme", "sr", "sra"})
KIND_NAME = re.compile(rf"(.* )?({KINDS})( ?(id|key|code|name|no|number))?|id ({KINDS})")
POSITION_NAME = re.compile(r"row( ?(id|no|num|number|names?))?|index|unnamed 0")
POSTCODE_NAME = re.compile(r"(.* )?(zip|zip ?code|post ?code|postal|postal ?code|pin ?code|plz)( 5)?")
RANK_NAME = re.compile(r".*(\b(rank|ranking|percentile)\b.*|rank)")
PHONE_NAME = re.compile(r".*(phone|\b(tel|mobile|cell|fax|msisdn)\b).*")

# Columns that call for a fairness audit. Age is not among them: most tables have one, and many may use it.
PROTECTED_NAME = re.compile(
    r".*\b(sex|gender|(fe)?male|race|racial|ethnic\w*|hispanic|caste|religio\w+|faith|nationality|citizenship"
    r"|(native|birth) country|country of (birth|origin)|national origin|marital\w*|married|disabled|disability"
    r"|pregnant|sexual\w*|geschlecht|sexe|sexo|g[eé]nero|raza|etnia)\b.*"
)

# Time
Unit = Literal["year", "half", "quarter", "month", "week", "day"]
UNIT_WORDS: dict[Unit, str] = {
    "year": "y|yr|yy|yyyy|year|fy|jahr|jaar|ano|año|anno|annee|année",
    "half": "h|half",
    "quarter": "q|qtr|quarter|quartal|trimestre",
    "month": "m|mo|mm|mon|mth|mnth|month|monat|maand|mes|mese|mois",
    "week": "w|wk|ww|week|kw|woche|semana|semaine",
    "day": "d|dd|dy|day|dom|tag|dag|dia|día|giorno|jour",
}
PERIOD_NAME = re.compile(
    r".*(period|month|week|quarter|yy|\b(date|time ?stamp|epoch|snapshot|cohort|ym|wk|kw|qtr|yq|yw)\b).*"
)
EPOCH_NAME = re.compile(r".*\b(date|time ?stamp|epoch)\b.*")
BIRTH_NAME = re.compile(r".*(birth|\b(dob|yob|born|bday)\b|geb(urt|oorte)|naissance|nacim|nasci).*")
DATE_NAME = re.compile(r".*\b(date|datum|fecha|dob|dt|timestamp)\b.*|.+ (on|at)")
MOMENT_NAME = re.compile(r".*(time|created|updated|modified).*|(.* )?ts")
# Of a year that describes a thing, as a car's does, and does not date the row.
ATTRIBUTE_NAME = re.compile(r".*(buil|model|manufact|found|regist|remod|releas|graduat|expir|since|vehicle|\bcar\b).*")
ROW_EVENTS = (
    "fiscal|financial|calendar|report(ing)?|survey|snapshot|observation|application|origination|issued?|order|sale|sold|"
    "transaction|booking|policy|claim|accident|underwriting"
)
TIME_COUNTER_NAME = re.compile(
    r"(.* )?(year|quarter|month|week|period|wave|snapshot|cohort)( (id|no|num|number|index))?"
)
ROW_YEAR_NAME = re.compile(rf"(({ROW_EVENTS}) )?({UNIT_WORDS['year']})( (of )?({ROW_EVENTS}))?")
DURATION_NAME = re.compile(
    r".*\b(tenure|lifetime|life ?span|survival)\b.*"
    r"|(time|duration|days|weeks|months|years)( (active|subscribed|employed|stayed|(as|with|to|until) .*))?"
)
ENDED_NAME = re.compile(
    r"(is |has )?(churn(ed)?|cancell?ed|left|ended|exited|terminated|died|dead|censored|event|active)"
)

# Columns that move with the calendar, and so are expected to drift
CLOCK_NAME = re.compile(
    r"((?!last |prev|prior |per )\w+ )?(year|yr|quarter|qtr|month|mnth|week|weekday|day|season|period|cohort|vintage)"
    r"( (of|in) \w+| (no|nr|num|number|name|index))?( \d+)?"
)
GROWING_NAME = re.compile(
    r".*\b(age|tenure|seniority|since|cum|cumulative|running|counter|lifetime|ltd|ytd|to date|mob|account length"
    r"|(days|weeks|months|mths|years|yrs|time) (on|at|as|with|employed|active|open))\b.*"
)
IN_YEARS_NAME = re.compile(r"(?!.*\b(days?|weeks?|months?|mths|hours?)\b).*\b(age|years|yrs)\b.*")

# Classes
YES = frozenset({"1", "true", "t", "yes", "y"})
NO = frozenset({"0", "-1", "false", "f", "no", "n"})
NEGATION = re.compile(r"no[nt]?|never|without|none|(did|does|is|was)nt?|nicht|keine?|pas")
NEGATING_PREFIXES = ("non", "not", "no", "un", "in", "im", "il", "ir", "dis", "ab")
# What happens to a case, and what it is called when nothing does. Each is matched against a whole word.
EVENT = re.compile(
    r"yes|pos(itive)?|present|bad|default\w*|delinquent|late|overdue|arrears|charged?|chargeoff|written|bankrupt\w*|"
    r"fraud\w*|scam|spam|phishing|malicious|attack|fake|suspicious|anomal\w+|outlier|risky|churn\w*|attrit\w+|"
    r"leaver?s?|quit|resigned|exit(ed)?|terminated|cancel\w*|lapsed?|dropout|dropped|fail\w*|fault\w*|defect\w*|broken|"
    r"error|scrap|fire|dead|died|dies?|death|deceased|sick|ill|disease\w*|infected|malignant|cancer|relapsed?|"
    r"readmitted|poisonous|toxic|noshow|delayed|claim(ed)?|respond(ed|er)|converted|bought|buyer|purchased?|clicked"
)
CALM = re.compile(
    r"neg(ative)?|good|ok(ay)?|fine|normal|safe|clean|legit\w*|genuine|valid|ham|paid|repaid|current|performing|"
    r"solvent|creditworthy|retain\w*|stay\w*|remain\w*|renew\w*|loyal|active|existing|kept|satisfied|pass(ed)?|working|"
    r"compliant|alive|lived|living|surviv\w+|healthy|benign|control|edible|show(ed)?|ontime"
)


def words_of(name: str) -> tuple[str, ...]:
    """`customerID`, `Customer.Id` and `customer_id` all give `customer` and `id`."""
    return tuple(WORD.findall(CAMEL_HUMP.sub(" ", name).casefold()))


def is_named(name: str, *patterns: re.Pattern[str]) -> bool:
    words = " ".join(words_of(name))
    return any(pattern.fullmatch(words) for pattern in patterns)


def unit_named(word: str) -> Unit | None:
    return next((unit for unit, words in UNIT_WORDS.items() if word in words.split("|")), None)
