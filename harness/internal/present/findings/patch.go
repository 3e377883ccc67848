package findings

import (
	"io"
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"github.com/helm-shoal/shoal/harness/internal/static/check"
)

// Diff writes a patch that `git apply` takes in the working folder. It has the files' own bytes, and so is no text to
// make safe for a terminal.
func Diff(w io.Writer, patch *check.Patch) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	for _, file := range patch.Files {
		name := file.Name
		if relative, err := filepath.Rel(here, name); err == nil {
			name = filepath.ToSlash(relative)
		}
		// A tab tells git where a name with spaces ends.
		if _, err := io.WriteString(w, udiff.Unified("a/"+name+"\t", "b/"+name+"\t", string(file.Old), string(file.New))); err != nil {
			return err
		}
	}
	return nil
}
