package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// WriteFiles puts the reports beside results.json. One that cannot be written is removed, so that no earlier
// run's report passes for this one's.
func WriteFiles(dir string, run *results.Run) error {
	var problems []error
	for name, write := range map[string]func(io.Writer, *results.Run) error{"junit.xml": JUnit, "summary.md": Markdown, "report.html": HTML} {
		path := filepath.Join(dir, name)
		if err := store.Write(path, func(w io.Writer) error { return write(w, run) }); err != nil {
			problems = append(problems, err, os.RemoveAll(path))
		}
	}
	return errors.Join(problems...)
}
