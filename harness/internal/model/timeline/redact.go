package timeline

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// minSecretLength is the shortest value that is hidden. Shorter ones occur in most sentences by chance.
const minSecretLength = 4

// Redactor hides the values of Secrets. It is safe for concurrent use, and its zero value is ready.
type Redactor struct {
	mu       sync.Mutex
	forms    map[string]bool
	replacer *strings.Replacer
}

// Learn hides value from now on: as it is, line by line, quoted, and inside any base64 text.
func (r *Redactor) Learn(value string) {
	if len(strings.TrimSpace(value)) < minSecretLength {
		return
	}
	quoted, _ := json.Marshal(value) // a string always encodes
	forms := []string{value, string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString([]byte(value))}
	forms = append(forms, strings.TrimSuffix(strconv.Quote(value)[1:], `"`),
		strings.TrimSuffix(strconv.QuoteToASCII(value)[1:], `"`))
	for line := range strings.Lines(value) {
		forms = append(forms, strings.TrimSpace(line))
	}
	// Inside longer base64 text, the value's encoding depends on its offset. These parts of it do not depend
	// on the bytes around it.
	for offset := range 3 {
		padded := append(make([]byte, offset), value...)
		core := base64.RawStdEncoding.EncodeToString(padded)[(offset*8+5)/6 : len(padded)*8/6]
		forms = append(forms, core, strings.NewReplacer("+", "-", "/", "_").Replace(core))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.forms == nil {
		r.forms = map[string]bool{}
	}
	for _, form := range forms {
		if len(form) >= minSecretLength && !r.forms[form] {
			r.forms[form], r.replacer = true, nil
		}
	}
}

// Text hides every known value in s.
func (r *Redactor) Text(s string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replacer == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
		for _, form := range slices.SortedFunc(maps.Keys(r.forms), longestFirst) {
			pairs = append(pairs, form, "[redacted]")
		}
		r.replacer = strings.NewReplacer(pairs...)
	}
	return r.replacer.Replace(s)
}

// Entries returns a copy with the values hidden.
func (r *Redactor) Entries(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Text = r.Text(entries[i].Text)
	}
	return entries
}
