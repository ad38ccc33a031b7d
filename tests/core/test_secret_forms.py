"""Each form is tried with several kinds of value. `«»` marks where the secret stands."""

import random
import string

import pytest

from experience_engine.core.events import Call, CallKind, Change
from experience_engine.core.redact import names_a_secret, redact, redact_event

_chance = random.Random(3)
_ALPHABET = string.ascii_letters + string.digits
GENERATED = ["".join(_chance.choices(_ALPHABET, k=length)) for length in (20, 24, 32, 44)]
HEXADECIMAL = ["".join(_chance.choices("0123456789abcdef", k=length)) for length in (32, 40, 64)]
CHOSEN = [
    "hunter22",
    "Winter.2031x",
    "Tr0ub4dor&3",
    "s3cr3t-Pa55",
    "Maple#Syrup77",
    "blue-otter-42",
    "lemonTree9",
]
PLAIN = ["marmalade"]

SURE_PLACES = r"""
net user ann «» /add
signtool sign /f a.pfx /p «» a.exe
composer config http-basic.a.test ann «»
rclone obscure «»
bw unlock «»
DB_PASSWORD_PROD=«» ./run
DB_PW=«» ./run
export SMTP_PASS='«»'
ENV DB_PASSWORD «»
set -gx DB_PASSWORD «»
$env:DB_PASSWORD = "«»"
${DB_PASSWORD:-«»}
spring.datasource.password=«»
Server=db;User Id=sa;Password=«»;Encrypt=true
mvn deploy -Ddb.password=«»
helm install a --set auth.rootPassword=«»
tool --password '«»'
tool --env '{"name":"DB_PASSWORD","value":"«»"}'
- name: DB_PASSWORD¶  value: «»
<add key="DbPassword" value="«»" />
<property name="password">«»</property>
variable "db_password" {¶  type = string¶  default = "«»"¶}
password: |¶  «»
define('DB_PASSWORD', '«»');
os.getenv("DB_PASSWORD", "«»")
process.env.DB_PASSWORD || '«»'
source.setPassword("«»");
if password == "«»":
machine api.test login ann password «»
requirepass «»
POSTGRES_PASSWORD: «»
requests.get(url, auth=("ann", "«»"))
DriverManager.getConnection(url, "root", "«»");
db.test:5432:shop:ann:«»
mysql -e "CREATE USER a IDENTIFIED BY '«»'"
ALTER ROLE a WITH PASSWORD '«»';
psql postgres://app:«»@db.test/app
psql postgres://app:ab/«»@db.test/app
redis://:«»@cache.test:6379
root:«»@tcp(db:3306)/shop
curl -su 'admin:«»' https://a.test
curl -X POST https://a.test \¶  -u 'admin:«»'
curl 'https://a.test/x?a=1&b=2' --user='admin:«»'
mysql -h db \¶  -u root -p'«»' app
ssh db "mysqldump -u root -p'«»' app"
docker login reg.test \¶  -u ci -p '«»'
twine upload -u ci -p '«»' a.whl
ldapsearch -x -D cn=admin -w '«»'
unzip -P '«»' a.zip
7z x -p'«»' a.7z
smbclient //h/s -U 'ann%«»'
sqlplus 'scott/«»'
htpasswd -bc file ann '«»'
rabbitmqctl add_user ann '«»'
redis-cli -h cache AUTH '«»'
ssh-keygen -t ed25519 -N '«»'
security add-generic-password -a ann -s shop -w '«»'
kubectl create secret generic db --from-literal='url=«»'
aws secretsmanager create-secret --name a --secret-string '«»'
az keyvault secret set --name a --value '«»'
gh auth login --with-token <<< '«»'
echo 'ann:«»' | chpasswd
echo -n 'ann:«»' | base64
printf '%s' '«»' | wrangler secret put DB
echo '«»' > .vault_password
the password for the staging database is «», thanks
my password is "«»"
the account uses «» as its password
<key>Password</key>¶<string>«»</string>
connecting with user=app pass=«»
vault kv put secret/db value='«»'
"""
LIKELY_PLACES = """
use «» as the password
log in with admin / «» and look
the creds are admin:«»
I changed the db password to «» yesterday
here is the password:¶¶«»
| ann | password | «» |
user,password¶ann,«»
ERROR: password «» was rejected
tool -u ann -p '«»'
"""
TOKEN_PLACES = """
STRIPE_SECRET_KEY_PROD=«» ./run
API_TOKEN_STAGING=«» ./run
curl -H 'Authorization: «»' https://a.test
curl -H 'Authorization: Bot «»' https://a.test
curl -H 'DD-API-KEY: «»' https://a.test
curl 'https://a.test/v1?key=«»'
aws configure set aws_secret_access_key «»
ngrok config add-authtoken «»
vault login «»
token                «»
here's my key for the weather service: «»
use «» as the api key
new Client({ apiKey: '«»' })
docker login --password-stdin <<EOF¶«»¶EOF
"""
ANYWHERE = """
«»
try «» instead
./deploy prod «»
client = Client("«»")
"""


def leaks(forms, values):
    texts = [(form.replace("¶", "\n"), value) for form in forms.strip().split("\n") for value in values]
    cleaned = [(redact(form.replace("«»", value)), value) for form, value in texts]
    return [text for text, value in cleaned if value[:5] in text or value[-5:] in text]


@pytest.mark.parametrize(
    ("forms", "values"),
    [
        (SURE_PLACES, PLAIN + CHOSEN + GENERATED + HEXADECIMAL),
        (LIKELY_PLACES, CHOSEN + GENERATED + HEXADECIMAL[:1]),
        (TOKEN_PLACES, GENERATED + HEXADECIMAL),
        (ANYWHERE, [*GENERATED, "Tr0ub4dor&3", "Maple#Syrup77"]),
    ],
    ids=["sure", "likely", "token", "anywhere"],
)
def test_the_surer_the_place_the_plainer_a_secret_may_be(forms, values):
    assert not (leaked := leaks(forms, values)), "\n".join(leaked)


@pytest.mark.parametrize("value", ["*Zq8vT01kLm3", "$KZq8vT01kLm3", "<Zq8vT01kLm3", "Zq8(vT01;kLm3"])
def test_a_sign_does_not_make_a_password_a_stand_in(value):
    assert leaks("tool --password '«»'\nDB_PASSWORD=«»", [value]) == []


def test_a_program_that_we_do_not_know_may_still_show_where_its_secret_is():
    assert leaks("tool push a.zip -k «»\ntool deploy -t '«»' --prod", HEXADECIMAL) == []
    assert leaks('tool -A admin:«» a.test\nconnect("db", "root", "«»")', ["hunter22", "lemonTree9"]) == []


def test_a_passphrase_goes_whole():
    assert leaks("the passphrase is «».\npassword: «»", ["purple monkey dishwasher"]) == []


def test_nearly_all_generated_values_are_known_by_their_look_alone():
    chance = random.Random(0)
    values = [
        "".join(chance.choices(_ALPHABET + signs, k=32)) for signs in ("", "+/", "-_") for _ in range(500)
    ]
    assert len(leaks("«»", values)) <= 0.02 * len(values)


def test_a_value_that_the_output_repeats_goes_there_too():
    call = Call("1", 0, CallKind.SHELL, "Bash", command="mysql -photel22", output="'hotel22' was refused")
    assert "hotel22" not in repr(redact_event(call))


def test_a_bare_value_goes_if_the_command_or_the_file_is_about_secrets():
    value = HEXADECIMAL[1]
    printed = Call("1", 0, CallKind.SHELL, "Bash", command="gh auth token", output=f"{value}\n")
    written = Call("1", 0, CallKind.WRITE, "Write", changes=(Change("config/master.key", "", value),))
    commit = Call("1", 0, CallKind.SHELL, "Bash", command="git log --format=%H token.go", output=value)
    assert value not in repr(redact_event(printed)) + repr(redact_event(written))
    assert redact_event(commit) is commit


def test_an_id_may_look_generated():
    assert not names_a_secret(GENERATED[0])
    assert names_a_secret(f"token={GENERATED[0]}")


@pytest.mark.parametrize(
    "text",
    [
        "docker run -u root -p 8080:80 nginx:1.27-alpine",
        "mkdir -p internal/oauth2/v3 && cargo test -p sha256-core",
        "git show 3f2a91c07be54d1a9c0e8b7d6f5a4c3b2a190817 -- auth/token.go",
        "the token bug came in 3f2a91c07be54d1a9c0e8b7d6f5a4c3b2a190817",
        "GIT_SHA=3f2a91c07be54d1a9c0e8b7d6f5a4c3b2a190817 make",
        "https://github.com/a/b/commit/3f2a91c07be54d1a9c0e8b7d6f5a4c3b2a190817",
        "go test -run TestParseHTTP2FrameV3_WithUTF8 ./...",
        "kubectl logs api-7d9f8b6c5d-x2k4q",
        "kubectl get secret db-credentials -o yaml",
        "ls /var/folders/gz/h7sjhvz13cb0gcrzzcncqtyw0000gn/T/ dist/index-B4xk9QzLm2Vt7RwP.js",
        "toolu_01Qx7Zk3VbN9mWp2RtY8LcHd",
        '"integrity": "sha512-Zq8vT01kLm3Xw9Rb4Yc7HdZq8vT01kLm3Xw9Rb4Yc7Hd=="',
        "gh api graphql -f id=PRRT_kwDOQx7Zk3VbN9mWp2",
        "TOKEN_FILE=secrets.txt PASSWORD_MIN_LENGTH=12 MAX_TOKENS=4096 ./run",
        "the password is hashed with argon2id, and the password field is empty",
        "git commit -m 'Fix password reset for oauth2 users'",
        "npm install @types/node@20 actions/checkout@v4",
        'echo "$TOKEN" | docker login -u ci --password-stdin',
        "psql -h db -p 5432 -U ann shop",
        "chown root:www-data a && docker run admin:v1.2.3 && net user ann /delete",
    ],
)
def test_what_lessons_are_made_of_survives(text):
    assert redact(text) == text
