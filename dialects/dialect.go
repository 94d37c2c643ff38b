// Package dialects is the boundary to the engines. It owns the engine-neutral query, its lowering
// to SQL, and the interface of a connection. Each package below it describes one engine, and
// overrides the generic SQL only where that is wrong or slower there.
package dialects

import (
	"strings"

	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

// Dialect is how one engine spells things.
type Dialect struct {
	Name string
	Capabilities
	Lexicon Lexicon
	Regex   RegexFlavor

	// Rules override the generic ones.
	Rules map[metrics.Op]Rule
	// TypeName names a scalar type in a CAST.
	TypeName func(metrics.Type) string
	// Constant, if set, spells the literals for which it returns more than "".
	Constant func(metrics.Value, metrics.Type) string
	// Read, if set, brings a column to the form that the rules expect for its portable type,
	// and Expose brings a value back to a type that the user's own SQL expects.
	Read   func(l *Lowerer, x *sqltree.Expr, column *metrics.Column) *sqltree.Expr
	Expose func(x *sqltree.Expr, t metrics.Type) *sqltree.Expr
	// Convert, if set, replaces CAST.
	Convert func(x *sqltree.Expr, t metrics.Type) *sqltree.Expr
	// Aggregate, if set, replaces function(args) FILTER (WHERE filter). The filter may be nil.
	Aggregate func(function string, args []*sqltree.Expr, filter *sqltree.Expr) *sqltree.Expr
	// Repeated, if set, replaces GROUP BY and HAVING in a query of the values that repeat in a subquery's
	// one column. rows estimates how many there are.
	Repeated func(subquery, column *sqltree.Expr, rows int64) *sqltree.Expr
	// Unnest, if set, is the clause that makes rows of arrays, where a select list cannot.
	Unnest func(arrays, elements []string) string
	// In, if set, replaces IN before a subquery.
	In string

	// Fence ends a subquery whose expressions the engine would otherwise copy into each use.
	Fence string
	// GroupByAlias names grouping columns by alias, not by position.
	GroupByAlias bool
}

// Capabilities is what the planner may ask about an engine.
type Capabilities struct {
	// MaxAggregates is the most aggregates that one statement should hold.
	MaxAggregates int
	// FinestDistinctError is the least standard error of the distinct-count sketch; 0 if there is none.
	FinestDistinctError float64
	// FinestRankError is the least rank error of the quantile sketch; 0 if there is none.
	FinestRankError float64
	// NaNIsLargest says that NaN compares above every number. Otherwise it compares false.
	NaNIsLargest bool
	// SizesUnknown says that the catalogue does not tell how many rows a table has.
	SizesUnknown bool
	// ShortFingerprints says that different keys of a large table often have the same fingerprint.
	ShortFingerprints bool
	// QuickDistinct says that counting distinct values within each group takes less than another scan does.
	QuickDistinct bool
	// RowStore says that reading one column of a table reads them all.
	RowStore bool
	// SlowLargeGroups says that grouping millions of distinct values is slow even by one small key.
	SlowLargeGroups bool
	// Hashes lists those that an OpDigest can use, in order. The last is always metrics.SHA256.
	Hashes []metrics.Hash
	// StrongOwnHash says that metrics.OwnHash tells any two numbers of 64 bits apart, so that they need not be texts first.
	StrongOwnHash bool
	Costs         Costs
	// Lacks gives the reason why an operation cannot run on this server.
	Lacks map[metrics.Op]string
}

// Costs is the work for each row of the parts of a statement, in the units of metrics.Expr.Cost.
type Costs struct {
	Scan      int // of passing over the table, whatever is read
	Aggregate int
	// Key is the cost of grouping by one column, and ExtraKey of each further one.
	Key, ExtraKey int
}

// Lexicon is what it takes to find the quoted text and the comments in the engine's SQL.
type Lexicon struct {
	Backslashes    bool // a backslash escapes the next character in any quotes
	EscapeStrings  bool // it does so in E'...'
	DollarQuotes   bool
	Backticks      bool
	NestedComments bool
	LineComments   []string // what starts one, beside --
}

// Escape prepares text to stand between two of the given quote.
func (x Lexicon) Escape(text string, quote byte, backslashes bool) string {
	if backslashes || x.Backslashes {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return strings.ReplaceAll(text, string(quote), string([]byte{quote, quote}))
}

// QuoteName quotes each part of a name.
func (d *Dialect) QuoteName(parts ...string) string {
	return strings.Join(metrics.Map(parts, func(part string) string { return `"` + d.Lexicon.Escape(part, '"', false) + `"` }), ".")
}

// QuoteText writes a text literal.
func (d *Dialect) QuoteText(text string) string {
	return "'" + d.Lexicon.Escape(text, '\'', false) + "'"
}

// Literal writes a constant as the user's own SQL expects it.
func (d *Dialect) Literal(v metrics.Value) string { return d.literal(v, v.Type()) }

func (d *Dialect) literal(v metrics.Value, t metrics.Type) string {
	if d.Constant != nil {
		if sql := d.Constant(v, t); sql != "" {
			return sql
		}
	}
	text := v.String()
	switch kind := v.Kind(); {
	case kind == metrics.Null && t.Kind == metrics.Null:
		return "NULL"
	case kind == metrics.Null:
		return "CAST(NULL AS " + d.TypeName(t) + ")"
	case kind == metrics.Text:
		return d.QuoteText(text)
	case kind == metrics.Boolean, kind.Exact():
		return text
	case kind == metrics.Float && !t.Infinite && !t.Single:
		if !strings.Contains(text, "e") { // an exponent makes it a double
			text = strings.TrimSuffix(text, ".0") + "e0"
		}
		return text
	case kind.Temporal():
		return strings.ToUpper(kind.String()) + " " + d.QuoteText(text)
	}
	return "CAST(" + d.QuoteText(text) + " AS " + d.TypeName(t) + ")"
}
