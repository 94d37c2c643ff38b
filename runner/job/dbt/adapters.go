package dbt

import (
	"cmp"
	"math"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
)

// login is a target in Assay's terms. Options and settings that are empty are left out.
type login struct {
	scheme, user, password, hosts string
	path                          []string
	options, settings             map[string]string
}

var adapters = map[string]func(target) login{"postgres": target.postgres, "trino": target.trino, "clickhouse": target.clickHouse}

func (t target) connection(name string) (*job.Connection, error) {
	adapter := t.required("type")
	if adapters[adapter] == nil {
		if adapter != "" {
			t.fail("type", "the target %s is of type %s, but Assay reads postgres, trino and clickhouse", t.name, adapter)
		}
		return nil, t.err()
	}
	l := adapters[adapter](t)
	address := dialects.URL{Address: l.hosts + "/" + strings.Join(metrics.Map(l.path, url.PathEscape), "/"), Query: url.Values{}}
	if l.user != "" {
		address.User = url.User(l.user)
	}
	for option, value := range l.options {
		if value != "" {
			address.Query.Set(option, value)
		}
	}
	const mostQueries = 256
	c := &job.Connection{
		Name: name, URL: syntax.Escape(address.DSN(l.scheme)), Password: syntax.Escape(l.password), Settings: map[string]string{},
		MaxQueries: min(t.number("threads", math.MaxInt32), mostQueries),
	}
	for setting, value := range l.settings {
		if value != "" {
			c.Settings[setting] = syntax.Escape(value)
		}
	}
	c.Place.File, c.Place.Line = t.file, t.line
	return c, t.err()
}

func (t target) port() int { return t.number("port", math.MaxUint16) }

func hostAndPort(host string, port int) string {
	return net.JoinHostPort(strings.Trim(host, "[] "), strconv.Itoa(port))
}

// refuse names the keys that would make dbt connect in a way that Assay cannot.
func (t target) refuse(keys ...string) {
	for _, key := range keys {
		if t.node(key) != nil {
			t.fail(key, "Assay cannot connect with %s; use another target, or give a URL with --connection", key)
		}
	}
}

// texts renders a mapping of the engine's settings.
func (t target) texts(key string) map[string]string {
	table, texts := t.table(key), map[string]string{}
	for _, name := range table.keys() {
		if texts[name] = table.text(name); strings.EqualFold(texts[name], "true") || strings.EqualFold(texts[name], "false") {
			texts[name] = strings.ToLower(texts[name])
		}
	}
	return texts
}

func (t target) postgres() login {
	l := login{
		scheme: "postgres", user: t.required("user"), password: t.text("password", "pass"), path: []string{t.required("dbname", "database")},
		options: map[string]string{}, settings: map[string]string{"search_path": t.text("search_path")},
	}
	for _, key := range []string{"sslmode", "sslcert", "sslkey", "sslrootcert", "connect_timeout"} {
		l.options[key] = t.text(key)
	}
	// dbt puts the role into SET ROLE as it is written.
	if role := t.text("role"); strings.HasPrefix(role, `"`) || strings.HasPrefix(role, "'") {
		l.settings["role"] = strings.Trim(role, `"'`)
	} else {
		l.settings["role"] = lowerASCII(role)
	}
	host, port := t.required("host"), cmp.Or(t.port(), 5432)
	if strings.HasPrefix(host, "/") { // the folder of a socket
		l.options["host"], l.options["port"] = host, strconv.Itoa(port)
	} else {
		l.hosts = strings.Join(metrics.Map(strings.Split(host, ","), func(host string) string { return hostAndPort(host, port) }), ",")
	}
	return l
}

func (t target) trino() login {
	l := login{
		scheme: "trino+https", user: t.text("user"), path: []string{t.required("database", "catalog"), t.required("schema")},
		options: map[string]string{"clientTags": strings.Join(t.list("client_tags"), ",")}, settings: t.texts("session_properties"),
	}
	port := 443
	switch method := cmp.Or(t.text("method"), "none"); method {
	case "none":
		if t.text("http_scheme") != "https" {
			l.scheme, port = "trino", 8080
		}
	case "ldap":
		l.password = t.required("password")
	case "jwt":
		l.options["accessToken"] = t.required("jwt_token")
	case "certificate":
		l.options["SSLClientCertPath"], l.options["SSLClientKeyPath"] = t.required("client_certificate"), t.required("client_private_key")
	default:
		t.fail("method", "Assay reads the methods none, ldap, jwt and certificate, but not %s; give a URL with --connection", method)
	}
	l.hosts = hostAndPort(t.required("host"), cmp.Or(t.port(), port))
	switch verifies, isFlag := truths[strings.ToLower(t.text("cert"))]; {
	case l.scheme == "trino":
	case !isFlag:
		l.options["SSLCertPath"] = t.text("cert")
	case !verifies:
		l.options["SSLVerification"] = "NONE"
	}
	roles := t.table("roles")
	l.options["roles"] = strings.Join(metrics.Map(roles.keys(), func(catalog string) string { return catalog + ":" + roles.text(catalog) }), ";")
	if zone := t.text("timezone"); !slices.Contains([]string{"", "UTC", "Etc/UTC"}, zone) {
		t.fail("timezone", "Assay's sessions are in UTC, so a test that reads the clock could differ from dbt's in %s; to accept that, give a URL with --connection", zone)
	}
	t.refuse("impersonation_user", "http_headers")
	return l
}

func (t target) clickHouse() login {
	l := login{
		user: cmp.Or(t.text("user"), "default"), password: t.text("password"), path: []string{cmp.Or(t.text("schema"), "default")},
		options: map[string]string{}, settings: t.texts("custom_settings"),
	}
	driver, port, secure := t.text("driver"), t.port(), t.flag("secure", false)
	var usualPort int
	switch native := driver == "native" || driver == "" && (port == 9000 || port == 9440); {
	case native && secure:
		l.scheme, usualPort, l.options["secure"] = "clickhouse", 9440, "true"
	case native:
		l.scheme, usualPort = "clickhouse", 9000
	case driver != "http" && driver != "":
		t.fail("driver", "Assay reads the drivers http and native, but not %s", driver)
	case secure:
		l.scheme, usualPort = "clickhouse+https", 8443
	default:
		l.scheme, usualPort = "clickhouse+http", 8123
	}
	l.hosts = hostAndPort(cmp.Or(t.text("host"), "localhost"), cmp.Or(port, usualPort))
	if secure {
		l.options["tls_server_name"] = t.text("server_host_name")
	}
	if secure && !t.flag("verify", true) {
		l.options["skip_verify"] = "true"
	}
	t.refuse("client_cert")
	return l
}
