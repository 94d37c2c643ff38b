package metrics

import (
	"slices"
	"strings"
)

// Column is one column of a source.
type Column struct {
	Name string
	Type Type
	// Native is the engine's own name for the type, and Synonyms its other spellings.
	Native   string
	Synonyms []string
	// Zoneless marks timestamps that carry no time zone.
	Zoneless bool
	// Truthy marks integers that the engine itself uses for true and false.
	Truthy bool
	// Collated marks text that the engine may find equal in more cases than where its code points are.
	Collated bool
	// AsStored marks a column that is handed to the engine's own comparisons as it is.
	AsStored bool
	// Field is the column's name in SQL, where the engine had to rename it.
	Field string
	// Computed marks an output of one of Assay's own queries.
	Computed bool
}

// Schema is the columns of a source, in order.
type Schema []Column

// Names lists the columns' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, c := range s {
		names[i] = c.Name
	}
	return names
}

// HasType reports whether name is the column's portable type or a spelling of its native one.
// A native name with no arguments fits any, so numeric fits numeric(10,2).
func (c Column) HasType(name string) bool {
	squeeze := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, " ", "")) }
	name = squeeze(name)
	return name == c.Type.Kind.String() || slices.ContainsFunc(append([]string{c.Native}, c.Synonyms...), func(native string) bool {
		native = squeeze(native)
		bare, _, _ := strings.Cut(native, "(")
		return name == native || name == bare
	})
}
