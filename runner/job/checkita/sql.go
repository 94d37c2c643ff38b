package checkita

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
)

var (
	lowerCaseName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	// reserved has the words that some engine does not take for a column, though Spark may.
	reserved = strings.Fields(`all alter analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by
		case cast check collate collation column concurrently constraint create cross cube deallocate default deferrable delete desc
		describe distinct do drop else end escape except execute exists extract false fetch for foreign freeze from full glob grant group
		grouping having ilike in inf infinity initially inner insert intersect interval into is isnull join lambda lateral leading left like
		limit listagg localtime localtimestamp nan natural normalize not notnull null offset on only or order outer overlaps pivot placing
		positional prepare primary qualify recursive references returning right rollup select semi session_user show similar skip some
		summarize symmetric system_user table tablesample then to top trailing trim true uescape union unique unnest unpack unpivot user
		using values variadic verbose when where window with`)
)

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// sqlName writes a column's name in standard SQL.
func sqlName(name string) string {
	if lowerCaseName.MatchString(name) && !slices.Contains(reserved, name) && !strings.HasPrefix(name, "current_") {
		return name
	}
	return quoted(name)
}

// inSQL is sqlName for a query, where a name is not to be read as a variable.
func inSQL(name string) string { return syntax.Escape(sqlName(name)) }

func inQuery(source string) string { return "${sources." + source + "}" }

func selectFrom(items []string, from string) string {
	return "SELECT " + strings.Join(items, ",\n  ") + "\nFROM " + from
}
