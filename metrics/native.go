package metrics

import "fmt"

// This file lets a metric compare values as the engine's own SQL does, to agree with tools that run such SQL.

var nativeParam = flagParam("native")

const nativeSummary = " `native` compares [as the engine does](language.md#the-engines-own-comparisons)."

// comparesOtherwise reports whether the engine may disagree with Assay on which values of x are equal, or missing.
func comparesOtherwise(x *Expr) bool {
	return x.Type.NaN || x.Type.Kind.Opaque() || x.Op == OpFromZone || x.Column != nil && x.Column.Collated
}

// asCompared leaves a column alone wherever that gives the same answer, so that it keeps its fast paths.
func asCompared(c *call, in Input) (*Expr, error) {
	if c.flag(nativeParam.Name) && comparesOtherwise(in.Expr) {
		return asStored(in)
	}
	return in.Expr, nil
}

// asStored hides an input's type, so that no rule converts it or looks for NaN in it.
func asStored(in Input) (*Expr, error) {
	x := *in.Expr
	if x.Op == OpFromZone {
		x = *x.Args[0]
	}
	if x.Column == nil {
		return nil, fmt.Errorf("%s is computed by Assay, but the engine can compare only a column of the table, or sql('...')", in.Name)
	}
	column := *x.Column
	column.AsStored = true
	x.Column, x.Type, x.N = &column, Type{Kind: Other}, 1 // N keeps it apart from a column that is of type Other anyway
	return New(x), nil
}

func asWritten(v Value) (Value, error) { return v, nil }
