package dbt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-dq/assay/runner/job/dbt"
)

// The secret is in each password and token here, and must be in no output.
const secret = "hunter2"

func withTarget(t *testing.T, keys string) project {
	p := copyOf(t, "shop")
	p.write("profiles.yml", "shop:\n  target: dev\n  outputs:\n    dev:\n      schema: shop\n      "+strings.ReplaceAll(keys, "; ", "\n      "))
	return p
}

func TestTargetsBecomeConnections(t *testing.T) {
	t.Setenv("SET", "db.example")
	t.Setenv("DBT_ENV_SECRET_PASS", secret+"@/#${x}")
	const postgres, trino = "type: postgres; user: me; dbname: db; ", "type: trino; host: h; user: me; catalog: lake; "
	for keys, want := range map[string]string{
		postgres + `host: "{{ env_var('SET') }}"; port: "{{ env_var('UNSET', '6432') | as_number }}"; pass: "{{ env_var('DBT_ENV_SECRET_PASS') }}"`: "postgres://me@db.example:6432/db hunter2@/#$${x} map[] 0",

		postgres + `host: "{{ env_var('UNSET', env_var('SET')) | upper }}"; port: "{{ env_var('UNSET', default='1') | int + 1 }}"`: "postgres://me@DB.EXAMPLE:2/db  map[] 0",
		postgres + `host: "{{ 'a' if env_var('SET', '') == 'x' else 'b' }}-{{ var('n', 1) }}"; threads: 8; password: 0123`:         "postgres://me@b-1:5432/db 0123 map[] 8",

		postgres + `host: '::1'; password: 'hunter2{%'; sslmode: require; role: Reader; search_path: 'a, b'`: "postgres://me@[::1]:5432/db?sslmode=require hunter2{% map[role:reader search_path:a, b] 0",
		postgres + "host: /run/pg; port: 1; password:":                                                       "postgres://me@/db?host=%2Frun%2Fpg&port=1  map[] 0",

		trino + "port: 8080; session_properties: {query_max_run_time: 1h}":       "trino://me@h:8080/lake/shop  map[query_max_run_time:1h] 0",
		trino + "method: ldap; password: hunter2; cert: ca.pem":                  "trino+https://me@h:443/lake/shop?SSLCertPath=ca.pem hunter2 map[] 0",
		trino + "method: jwt; jwt_token: hunter2; cert: false; roles: {lake: r}": "trino+https://me@h:443/lake/shop?SSLVerification=NONE&accessToken=hunter2&roles=lake%3Ar  map[] 0",

		"type: clickhouse": "clickhouse+http://default@localhost:8123/shop  map[] 0",
		"type: clickhouse; port: 9000; password: hunter2; custom_settings: {final: True}":  "clickhouse://default@localhost:9000/shop hunter2 map[final:true] 0",
		`type: clickhouse; secure: "{{ env_var('UNSET', 'True') | as_bool }}"; verify: no`: "clickhouse+https://default@localhost:8443/shop?skip_verify=true  map[] 0",
		"type: clickhouse; driver: native; secure: true":                                   "clickhouse://default@localhost:9440/shop?secure=true  map[] 0",
	} {
		p := withTarget(t, keys)
		j := p.read(dbt.Options{})
		c := j.Connections[0]
		if got := fmt.Sprintf("%s %s %v %d", c.URL, c.Password, c.Settings, c.MaxQueries); got != want {
			t.Errorf("%s\n got %s\nwant %s", keys, got, want)
		}
		var suggested strings.Builder
		if p.must(dbt.Suggest(&suggested, j)); strings.Contains(suggested.String(), secret) {
			t.Errorf("the password is in\n%s", &suggested)
		}
	}
}

func TestMistakesInATargetHaveTheirLineButNotItsSecrets(t *testing.T) {
	const postgres, trino = "type: postgres; user: me; dbname: db; ", "type: trino; host: h; user: me; catalog: lake; "
	for keys, want := range map[string]string{
		postgres + `host: "{{ env_var('UNSET') }}"`:             "profiles.yml:9: host needs env_var('UNSET'), which is not set",
		postgres + "host: h; port: hunter2":                     "profiles.yml:10: port must be a whole number",
		postgres + "password: hunter2":                          "host is missing",
		postgres + `host: "{{ 'hunter2' | rot13 }}"`:            "profiles.yml:9: host is a template that Assay cannot render",
		postgres + `host: "{{ env_var('A', 'hunter2') b }}"`:    "host is a template that Assay cannot render",
		postgres + "host: h; password: *hunter2":                "not a valid YAML mapping",
		postgres + "host: h; password: {{ hunter2 }}":           "profiles.yml:10: password must be one value",
		postgres + "host: h; password: hunter2: x":              "profiles.yml:10: this is not a valid YAML mapping",
		"type: snowflake; password: hunter2":                    "profiles.yml:6: the target dev is of type snowflake",
		trino + "method: oauth":                                 "but not oauth",
		trino + "timezone: Asia/Tokyo":                          "Assay's sessions are in UTC",
		trino + "http_headers: {Authorization: hunter2}":        "Assay cannot connect with http_headers",
		"type: clickhouse; secure: hunter2; custom_settings: 1": "secure must be true or false",
	} {
		_, err := dbt.Read(withTarget(t, keys).dir, dbt.Options{})
		if wantText(t, err, want); strings.Contains(fmt.Sprint(err), secret) {
			t.Errorf("the password is in: %v", err)
		}
	}
}

func TestTheTargetIsChosenAsDbtChoosesIt(t *testing.T) {
	p, home := copyOf(t, "shop"), t.TempDir()
	t.Setenv("HOME", home)
	p.must(os.Remove(filepath.Join(p.dir, "profiles.yml")))
	_, err := dbt.Read(p.dir, dbt.Options{})
	wantText(t, err, "there is no profiles.yml in", "--profiles-dir")

	p.must(os.Mkdir(filepath.Join(home, ".dbt"), 0o700))
	project{t, home}.write(".dbt/profiles.yml", `
shop:
  target: "{{ env_var('STAGE', 'dev') }}"
  outputs:
    dev: &dev {type: postgres, host: dev, user: me, dbname: db, schema: shop}
    prod: {<<: *dev, host: prod}
    unready: {<<: *dev, host: "{{ env_var('UNSET') }}"}
    other: {<<: *dev, schema: elsewhere}`)
	wantTarget := func(options dbt.Options, name string) {
		t.Helper()
		if j := p.read(options); j.ID != "shop."+name || !strings.Contains(j.Connections[0].URL, "@"+name+":") {
			t.Errorf("the job is %s on %s, want the target %s", j.ID, j.Connections[0].URL, name)
		}
	}
	wantTarget(dbt.Options{}, "dev")
	t.Setenv("STAGE", "prod")
	wantTarget(dbt.Options{}, "prod")
	t.Setenv("DBT_TARGET", "dev")
	wantTarget(dbt.Options{}, "dev")
	wantTarget(dbt.Options{Target: "prod"}, "prod")

	_, err = dbt.Read(p.dir, dbt.Options{Target: "prood"})
	wantText(t, err, `has no target "prood"; did you mean "prod"?`)
	_, err = dbt.Read(p.dir, dbt.Options{Target: "other"})
	wantText(t, err, "the manifest was written for the schema shop, which is not that of the target other")
	_, err = dbt.Read(p.dir, dbt.Options{ProfilesDir: p.dir})
	wantText(t, err, "there is no profiles.yml in")
}
