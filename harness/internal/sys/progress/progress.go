// Package progress tells the user what a long step is doing.
package progress

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const heartbeat = 20 * time.Second

// Log writes progress lines. It is safe for concurrent use, and a nil Log is silent.
type Log struct {
	mu    sync.Mutex
	out   io.Writer
	start time.Time
}

// New returns a Log that writes to out.
func New(out io.Writer) *Log {
	return &Log{out: out, start: time.Now()}
}

// Printf writes one line, behind the time since the Log was made.
func (l *Log) Printf(format string, args ...any) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	elapsed := int(time.Since(l.start).Seconds())
	fmt.Fprintf(l.out, "[%02d:%02d] %s\n", elapsed/60, elapsed%60, plain.Text(fmt.Sprintf(format, args...)))
}

// Step announces a long step and repeats it at intervals, until the returned function is called.
func (l *Log) Step(format string, args ...any) (done func()) {
	what, start := fmt.Sprintf(format, args...), time.Now()
	l.Printf("%s", what)
	stop := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(heartbeat):
				l.Printf("%s (%s so far)", what, time.Since(start).Round(time.Second))
			}
		}
	})
	return func() {
		close(stop)
		beating.Wait()
	}
}
