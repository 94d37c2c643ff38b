package checkita

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/runner/job"
)

// The engines, by their URL schemes. A file has none.
const (
	postgres   = "postgres"
	clickhouse = "clickhouse"
	trino      = "trino"
)

// connection is empty for files.
type connection struct {
	name, engine string
	// schema is where its tables are looked up.
	schema string
}

func (t *translation) connection(e *entry) (*connection, func()) {
	address, system, protocol := e.optional("url"), e.group, ""
	if system == "jdbc" {
		system, address, _ = strings.Cut(strings.TrimPrefix(address, "jdbc:"), "://")
		system, protocol, _ = strings.Cut(system, ":")
	}
	engines := map[string]string{"postgres": postgres, "postgresql": postgres, "greenplum": postgres, "clickhouse": clickhouse, "ch": clickhouse, "trino": trino}
	if engines[system] == "" {
		e.refuse("id", "Assay connects to PostgreSQL, ClickHouse and Trino, not to %.20s", system)
		return nil, nil
	}
	e.required("url")
	e.ignore("description", "metadata", "driver")
	address, query, _ := strings.Cut(address, "?")
	options, err := url.ParseQuery(query)
	if err != nil || strings.ContainsAny(address, "@;") {
		e.fail("url", "its url is not like host:port/database?name=value")
	}
	for _, pair := range e.texts("parameters") {
		name, value, _ := strings.Cut(pair, "=")
		options.Set(name, value)
	}
	known := map[string]string{"ssl": strconv.FormatBool(protocol == "https")}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch lower := strings.ToLower(name); lower {
		case "user", "password", "currentschema", "ssl", "sslmode", "fetchsize":
			known[lower] = options.Get(name)
		default:
			t.report(e.at("url"), "the option %s of connection %s is left out: add the like of it to the URL, if it is needed", name, e.id)
		}
	}

	c := &connection{name: e.id, engine: engines[system], schema: cmp.Or(e.optional("schema"), known["currentschema"])}
	result := &job.Connection{Name: e.id, URL: c.url(cmp.Or(e.optional("username"), known["user"]), address, known)}
	result.Password = shown(cmp.Or(e.optional("password"), known["password"]))
	if c.engine == postgres && c.schema != "" {
		result.Settings, c.schema = map[string]string{"search_path": e.template("schema", c.schema)}, ""
	}
	return c, func() { t.job.Connections = append(t.job.Connections, result) }
}

// url is Assay's form of a JDBC address. Its variables are read from the environment.
func (c *connection) url(user, address string, options map[string]string) string {
	secure, scheme := strings.EqualFold(options["ssl"], "true"), c.engine
	switch mode := options["sslmode"]; {
	case c.engine == postgres && (secure || mode != ""):
		address += "?sslmode=" + cmp.Or(mode, "verify-full") // which is what ssl=true means to the JDBC driver
	case secure:
		scheme += "+https"
	case c.engine == clickhouse: // its JDBC driver speaks HTTP
		scheme += "+http"
	}
	if user != "" && !unset.MatchString(user) {
		user = url.User(user).String()
	}
	return shown(scheme + "://" + strings.TrimPrefix(user+"@", "@") + address)
}

// hive returns the connection through which Hive's tables are read.
func (t *translation) hive() (connection, func()) {
	c := connection{name: "hive", engine: trino}
	for t.connections.entries[c.name] != nil {
		c.name += "_"
	}
	return c, func() {
		if !slices.ContainsFunc(t.job.Connections, func(other *job.Connection) bool { return other.Name == c.name }) {
			t.job.Connections = append(t.job.Connections, &job.Connection{Name: c.name, URL: "${HIVE_URL}"})
			t.job.Comment = "Set HIVE_URL to Trino's Hive catalog, as in trino://user@host:8080/hive."
		}
	}
}
