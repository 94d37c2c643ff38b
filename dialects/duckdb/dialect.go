// Package duckdb is the embedded engine that reads local files, on duckdb-go. It needs cgo.
package duckdb

import (
	"fmt"
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// Engine opens DuckDB, in memory or on a database file.
var Engine = dialects.Engine{Schemes: []string{"duckdb"}, Open: open}

var dialect = &dialects.Dialect{
	Name: "DuckDB",
	// Its sketches have no setting for their error, so exact values serve instead.
	Capabilities: dialects.Capabilities{
		ShortFingerprints: true,
		MaxAggregates:     5000,
		NaNIsLargest:      true,
		Hashes:            []metrics.Hash{metrics.OwnHash, metrics.XXH64, metrics.CRC32, metrics.SHA256},
		StrongOwnHash:     true,
		Costs:             dialects.Costs{Scan: 1, Aggregate: 1, Key: 5, ExtraKey: 8},
	},
	Lexicon:   dialects.Lexicon{EscapeStrings: true, DollarQuotes: true, NestedComments: true},
	Regex:     dialects.RE2,
	TypeName:  typeName,
	Read:      read,
	Aggregate: aggregate,
	Repeated:  repeated,
	Rules: map[metrics.Op]dialects.Rule{
		metrics.OpNotNaN:   dialects.Template("NOT isnan({0})"),
		metrics.OpIsFinite: dialects.Template("isfinite({0})"),

		metrics.OpText: dialects.ByOperandKind(map[metrics.Kind]string{
			metrics.Float: "CASE WHEN {0} = 0 THEN '0.0' WHEN {0} = 'inf' THEN 'Infinity' WHEN {0} = '-inf' THEN '-Infinity' ELSE CAST({0} AS VARCHAR) END",
		}),
		metrics.OpNumber: number,
		// upper turns ß into ẞ.
		metrics.OpUpper: dialects.OnBytes("upper({0})",
			"CASE WHEN contains({0}, 'ß') THEN array_to_string(list_transform(string_split({0}, 'ß'), lambda s: upper(s)), 'ß') ELSE upper({0}) END"),
		metrics.OpUpperASCII:   upperASCII,
		metrics.OpShape:        dialects.Template(shapeFunction + "({0})"), // translate builds a table for each row
		metrics.OpMatch:        dialects.Template("regexp_matches({0}, {regex})"),
		metrics.OpEditDistance: editDistanceCall,
		metrics.OpIsDigits:     dialects.Template(digitsFunction + "({0})"),

		metrics.OpRoughDistinct: dialects.Template("list_unique(list({0}))"), // spares a hash table for each thread
		metrics.OpCountInBlock:  dialects.Template("bit_count(bit_or(1::UBIGINT << CAST({0} & 63 AS UBIGINT)))"),
		metrics.OpIsDate:        dialects.QuickDate(fitsLayout),
		metrics.OpDigest:        digest,
		metrics.OpOwnText:       dialects.OwnText("lower(hex({0}))", "CAST({0} AS VARCHAR)"),
		metrics.OpFingerprint:   dialects.Variadic("CAST(hash(", ", ", ") >> 32 AS UINTEGER)"), // half the width sorts faster
		metrics.OpMicrosBetween: dialects.Template("epoch_us({1}) - epoch_us({0})"),
		metrics.OpAddMicros:     dialects.Template("{0} + to_microseconds({1})"),
		metrics.OpFromZone:      dialects.Template("timezone('UTC', timezone({text}, CAST({0} AS TIMESTAMP)))"),
	},
}

// The functions that Assay adds, in Go.
const (
	editDistanceFunction = "assay_edit_distance"
	digestFunction       = "assay_digest"
	shapeFunction        = "assay_shape"
	digitsFunction       = "assay_is_digits"
	dateLayoutFunction   = "assay_fits_date_layout"
)

// editDistanceCall avoids levenshtein, which counts bytes. Doubles are passed as they are, as Go prints them faster.
func editDistanceCall(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if !slices.ContainsFunc(e.Args, func(x *metrics.Expr) bool {
		return x.Op != metrics.OpText || x.Args[0].Type.Kind != metrics.Float || x.Args[0].Type.Single
	}) {
		e = metrics.New(metrics.Expr{Args: []*metrics.Expr{e.Args[0].Args[0], e.Args[1].Args[0]}, N: e.N})
	}
	return l.Fill(editDistanceFunction+"({0}, {1}, {n})", e)
}

func digest(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if metrics.Hash(e.N) == metrics.OwnHash {
		return ownDigest(l, e)
	}
	doubles, texts := l.Digested(e)
	call := fmt.Sprintf("%s(%d, %d, ", digestFunction, e.N, len(doubles))
	return sqltree.Join(call, ", ", ")", append(dialects.Each(nullAsNaN, doubles), texts...)...)
}

// ownDigest leaves texts to Go: under hash, changes to every eighth byte cancel far too often. The first 1 keeps a row
// of zeros from giving 0, and the outer hash mixes in the last cell, which the inner one only XORs.
func ownDigest(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	var texts []*metrics.Expr
	parts := []*sqltree.Expr{sqltree.Text("1")}
	for _, x := range e.Args {
		switch x.Type.Kind {
		case metrics.Text:
			texts = append(texts, x)
		case metrics.Float:
			parts = append(parts, sqltree.Format(nullAsNaN, l.Lower(x)))
		default:
			parts = append(parts, l.Lower(x))
		}
	}
	if texts != nil {
		parts = append(parts, l.Lower(metrics.Digest(metrics.XXH64, texts)))
	}
	return sqltree.Join("CAST(hash(hash(", ", ", ")) >> 4 AS BIGINT)", parts...)
}

const nullAsNaN = "coalesce({0}, 'NaN'::DOUBLE)"

func fitsLayout(l *dialects.Lowerer, e *metrics.Expr, _ dateformat.Layout) *sqltree.Expr {
	return l.Fill(dateLayoutFunction+"({0}, {text})", e)
}

// repeated sorts, which is faster than a hash table of values that mostly differ.
func repeated(subquery, column *sqltree.Expr, _ int64) *sqltree.Expr {
	return sqltree.Format("(SELECT {1} FROM {0} QUALIFY {1} = lag({1}) OVER (ORDER BY {1}))", subquery, column)
}

// aggregate avoids FILTER, which copies every aggregate's operands once for each filter.
func aggregate(function string, args []*sqltree.Expr, filter *sqltree.Expr) *sqltree.Expr {
	switch {
	case filter != nil && len(args) == 0:
		return sqltree.Format("count_if({0})", filter)
	case filter != nil:
		args[0] = sqltree.Format("CASE WHEN {0} THEN {1} END", filter, args[0])
	}
	return dialects.StandardAggregate(function, args, nil)
}

// number checks the shape first, as the cast also takes 1_000 and inf.
func number(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	x := l.Lower(e.Args[0])
	parsed := dialects.Step(10, sqltree.Format("TRY_CAST({0} AS DOUBLE)", x))
	return sqltree.Format("CASE WHEN isfinite({2}) AND regexp_matches({0}, {1}) THEN {2} END", x, l.Pattern(metrics.NumberPattern), parsed)
}

// upperASCII keeps the slow translate for the texts that are not ASCII.
func upperASCII(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if e.Bytes {
		return dialects.Generic(l, e)
	}
	return sqltree.Format("CASE WHEN strlen({0}) = length({0}) THEN upper({0}) ELSE {1} END", l.Lower(e.Args[0]), dialects.Generic(l, e))
}
