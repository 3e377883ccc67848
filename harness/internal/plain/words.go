package plain

import (
	"fmt"
	"strings"
)

// Words gives the text of each value.
func Words[T ~string | ~int](values []T) []string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = fmt.Sprint(v)
	}
	return words
}

// List writes values with commas between them.
func List[T ~string | ~int](values []T) string { return strings.Join(Words(values), ", ") }
