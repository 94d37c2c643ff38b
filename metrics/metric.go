package metrics

// Metric is a call of a catalogue entry on particular columns: the aggregates that it needs,
// and how they finish into a value.
type Metric struct {
	Type       Type
	Aggregates []*Aggregate
	Gaps       []Gap
	Blame      Blame
	// Detail says why a metric of the schema is false.
	Detail string
	finish func(States) Value
}

// Gap counts the present cells of one column that a metric could not use.
type Gap struct {
	Column string
	// Problem says what each of them is, and Remedy what to do about them.
	Problem, Remedy string
	// Example, if it has an Aggregate, finds one such cell. It is computed only when there are some.
	Example         Handle[Value]
	present, usable Handle[Tally]
}

// Cells returns how many cells were not used.
func (g Gap) Cells(states States) int64 {
	cells := g.present.In(states).Count
	if g.usable.Aggregate != nil {
		cells -= g.usable.In(states).Count
	}
	return cells
}

// Value finishes the metric. Nil states give its value over no rows.
func (m *Metric) Value(states States) Value { return m.finish(states) }

// Approximate reports whether a sketch was used.
func (m *Metric) Approximate(states States) bool {
	for _, a := range m.Aggregates {
		if (Handle[Estimate]{a}).In(states).Approximate {
			return true
		}
	}
	return false
}

// Sample returns the cell that Example found, if it was computed.
func (g Gap) Sample(states States) Value {
	if g.Example.Aggregate == nil {
		return Value{}
	}
	return g.Example.In(states)
}
