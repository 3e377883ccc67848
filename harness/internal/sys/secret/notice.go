package secret

import (
	"crypto/sha256"
	"sync"
)

// noticed is all that this process has learnt. It is shared so that no path from an input to an output can miss it.
// Whatever reads it goes through known.
var noticed Redactor

// shown has the texts that Notice was given. Most processes never quote one, so they are scanned only when it matters.
var shown = struct {
	sync.Mutex
	digests map[[sha256.Size]byte]bool // of all, since one check reads a chart's values several times
	waiting []string
	bytes   int // of those that wait
}{digests: map[[sha256.Size]byte]bool{}}

// mostWaiting is how many bytes are kept for a later scan.
const mostWaiting = 4 << 20

// Notice learns the secrets in a user's text. The text need not parse, since that is when it is likeliest to be quoted.
func Notice(text string) {
	digest := sha256.Sum256([]byte(text))
	shown.Lock()
	defer shown.Unlock()
	if shown.digests[digest] {
		return
	}
	shown.digests[digest] = true
	shown.waiting = append(shown.waiting, text)
	shown.bytes += len(text)
	if shown.bytes > mostWaiting {
		scanWaiting()
	}
}

// known has the secrets of every text that has been noticed so far.
func known() *Redactor {
	shown.Lock()
	defer shown.Unlock()
	scanWaiting()
	return &noticed
}

// scanWaiting is called with shown locked.
func scanWaiting() {
	for _, text := range shown.waiting {
		for _, found := range scan(text) {
			value := text[found.from:found.to]
			Learn(value)
			for _, form := range found.otherForms(value) {
				Learn(form)
			}
		}
	}
	shown.waiting = nil
	shown.bytes = 0
}
