package dialects

import (
	"database/sql"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/assay-dq/assay/metrics"
)

// Decode turns a driver's cell into a value of the type that the query gave it.
// A number in place of a date or timestamp counts days or seconds since 1970.
func Decode(cell any, t metrics.Type) (metrics.Value, error) {
	if whole, is := cell.(*big.Int); is && whole != nil && t.Kind == metrics.Integer {
		return metrics.BigValue(whole), nil
	}
	switch cell := indirect(cell).(type) {
	case time.Time:
		return metrics.TimestampValue(cell).As(t), nil
	case float64:
		if t.Kind == metrics.Float {
			return metrics.FloatValue(cell).As(t), nil
		}
	case int64:
		if t.Kind == metrics.Integer {
			return metrics.IntValue(cell), nil
		}
	}
	text, present := cellText(cell)
	if !present {
		return metrics.Value{}, nil
	}
	if t.Kind == metrics.Float && !t.Single { // spares reading it as a decimal first
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return metrics.FloatValue(f), nil
		}
	}
	if t.Kind.Temporal() {
		if v, ok := sinceEpoch(text, t.Kind); ok {
			return v, nil
		}
	}
	return metrics.ParseValue(text, t)
}

func sinceEpoch(text string, kind metrics.Kind) (metrics.Value, bool) {
	number, _, err := apd.NewFromString(text)
	if err != nil {
		return metrics.Value{}, false
	}
	if number.Form == apd.Infinite { // PostgreSQL's open-ended times stand at the ends of the calendar
		end := time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)
		if number.Negative {
			end = time.Time{}
		}
		return metrics.TimestampValue(end).As(metrics.Type{Kind: kind}), true
	}
	var whole, fraction apd.Decimal
	number.Modf(&whole, &fraction)
	fraction.Exponent += 9
	count, _ := whole.Int64()
	nanos, _ := fraction.Int64()
	if kind == metrics.Date {
		return metrics.DateValue(time.Unix(0, 0).UTC().AddDate(0, 0, int(count))), true
	}
	return metrics.TimestampValue(time.Unix(count, nanos)), true
}

// indirect follows the pointers that drivers use for nullable cells.
func indirect(cell any) any {
	v := reflect.ValueOf(cell)
	if v.Kind() != reflect.Pointer {
		return cell
	}
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil
	}
	return v.Interface()
}

func cellText(cell any) (text string, present bool) {
	cell = indirect(cell)
	switch cell := cell.(type) {
	case nil:
		return "", false
	case string:
		return cell, true
	case []byte:
		return string(cell), true
	case bool:
		return strconv.FormatBool(cell), true
	case float64:
		return strconv.FormatFloat(cell, 'f', -1, 64), true
	}
	// Some drivers' types have their String method on the pointer.
	pointer := reflect.New(reflect.TypeOf(cell))
	pointer.Elem().Set(reflect.ValueOf(cell))
	if stringer, ok := pointer.Interface().(fmt.Stringer); ok {
		return stringer.String(), true
	}
	return fmt.Sprint(cell), true
}

// EachRow reads a database/sql result to its end, and closes it.
func EachRow(rows *sql.Rows, row func([]any) error) error {
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := row(cells); err != nil {
			return err
		}
	}
	return rows.Err()
}
