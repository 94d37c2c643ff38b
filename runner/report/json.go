package report

import (
	"encoding/json"
	"io"
)

// JSON writes a result as one object, with text left as it is.
func JSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
