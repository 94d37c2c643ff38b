package result

import (
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Profile describes a source's columns.
type Profile struct {
	Source string `json:"source"`
	Rows   int64  `json:"rows"`
	// SampledFrom, if not 0, says that the whole profile is of a sample of that many rows.
	SampledFrom  int64 `json:"sampled_from,omitempty"`
	MissingCells int64 `json:"missing_cells"`
	// DuplicateRows has no value if they were not counted.
	DuplicateRows metrics.Value `json:"duplicate_rows"`
	Alerts        []Alert       `json:"alerts"`
	Columns       []Column      `json:"columns"`
	Correlations  []Correlation `json:"correlations,omitempty"`
	// Drift compares it with the next profile, the most changed column first.
	Drift      []Drift   `json:"drift,omitempty"`
	SampleRows []Segment `json:"sample_rows,omitempty"`
	Notes      []string  `json:"notes,omitempty"`
}

// Alert is something worth a look, in a column or, with none, in the table.
type Alert struct {
	Kind    string `json:"kind"`
	Column  string `json:"column,omitempty"`
	Message string `json:"message"`
}

// Column is the statistics of one column. Those that do not apply to its type are absent.
type Column struct {
	Name       string        `json:"name"`
	Kind       metrics.Kind  `json:"type"`
	NativeType string        `json:"native_type"`
	Missing    metrics.Value `json:"missing"`
	Distinct   metrics.Value `json:"distinct"`
	Unique     metrics.Value `json:"unique"`
	Min        metrics.Value `json:"min,omitzero"`
	Max        metrics.Value `json:"max,omitzero"`
	// Range is in days for dates, and in seconds for timestamps.
	Range metrics.Value `json:"range,omitzero"`
	*Numbers
	*Texts
	// True counts the cells of a boolean that are.
	True      metrics.Value `json:"true,omitzero"`
	TopValues []Counted     `json:"top_values"`
	Lowest    []Counted     `json:"lowest_values,omitempty"`
	Highest   []Counted     `json:"highest_values,omitempty"`
	// Histogram lists each bin by its start. The last ends at Max.
	Histogram []Counted `json:"histogram,omitempty"`
	// Approximate names the statistics that are estimates.
	Approximate []string `json:"approximate,omitempty"`
	// Note says why there is no more.
	Note string `json:"note,omitempty"`
}

// Counted is a value and how often it occurs.
type Counted struct {
	Value metrics.Value `json:"value"`
	Count int64         `json:"count"`
}

// Numbers is the statistics of a numeric column, over its finite values.
type Numbers struct {
	Sum       metrics.Value `json:"sum"`
	Mean      metrics.Value `json:"mean"`
	Std       metrics.Value `json:"std"`
	CV        metrics.Value `json:"cv"`
	Skewness  metrics.Value `json:"skewness"`
	Kurtosis  metrics.Value `json:"kurtosis"`
	P5        metrics.Value `json:"p5"`
	Q1        metrics.Value `json:"q1"`
	Median    metrics.Value `json:"median"`
	Q3        metrics.Value `json:"q3"`
	P95       metrics.Value `json:"p95"`
	IQR       metrics.Value `json:"iqr"`
	MAD       metrics.Value `json:"mad"`
	Zeros     metrics.Value `json:"zeros"`
	Negatives metrics.Value `json:"negatives"`
	Infinite  metrics.Value `json:"infinite"`
}

// Texts is the statistics of a text column.
type Texts struct {
	MinLength  metrics.Value `json:"min_length"`
	MeanLength metrics.Value `json:"mean_length"`
	MaxLength  metrics.Value `json:"max_length"`
	Empty      metrics.Value `json:"empty"`
	// Padded counts the cells that start or end with a space.
	Padded metrics.Value `json:"padded"`
	// AsNumbers counts the cells that are numbers, and AsDates those that are dates in DateFormat, or with none, in ISO 8601.
	AsNumbers  metrics.Value `json:"numbers"`
	AsDates    metrics.Value `json:"dates"`
	DateFormat string        `json:"date_format,omitempty"`
	// Variants counts the distinct values that are another but for case and spaces.
	Variants     metrics.Value `json:"variants"`
	Shapes       []Counted     `json:"shapes,omitempty"`
	Placeholders []Counted     `json:"placeholders,omitempty"`
}

// Correlation is a symmetric matrix.
type Correlation struct {
	// Method is pearson, spearman, cramers_v or missing.
	Method      string            `json:"method"`
	Columns     []string          `json:"columns"`
	Values      [][]metrics.Value `json:"values"`
	Approximate bool              `json:"approximate,omitempty"`
}

// Drift is how far a column differs between two sources, from 0 to 1.
type Drift struct {
	Column string  `json:"column"`
	Score  float64 `json:"score"`
	Reason string  `json:"reason"`
}

// Present counts the column's cells that are not missing.
func (p *Profile) Present(c *Column) int64 { return p.Rows - c.Missing.Int() }

// Column finds one by its name, in another case if need be, or returns nil.
func (p *Profile) Column(name string) *Column {
	if found := spelling.Find(name, false, metrics.Map(p.Columns, func(c Column) string { return c.Name })); len(found) == 1 {
		return &p.Columns[found[0]]
	}
	return nil
}

// Total adds up the counts of a list.
func Total(list []Counted) (total int64) {
	for _, entry := range list {
		total += entry.Count
	}
	return total
}

// Share writes a part of a whole as a percentage.
func Share(part, whole int64) string { return Percent(float64(part) / float64(max(whole, 1))) }

// Methods has the name, for people, of each correlation's method.
var Methods = map[string]string{"pearson": "Pearson", "spearman": "Spearman", "cramers_v": "Cramér's V", "missing": "Missing together"}
