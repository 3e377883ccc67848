package findings

import (
	"io"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"github.com/helm-shoal/shoal/harness/internal/static/check"
)

// Diff writes a patch that `git apply` takes in the working folder. git refuses a path that leads upwards, so for a file
// that is elsewhere it returns the nearest folder above in which the patch applies, and otherwise "". The patch has the
// files' own bytes, and so is no text to make safe for a terminal.
func Diff(w io.Writer, patch *check.Patch) (elsewhere string, err error) {
	root, err := realPath(".")
	if err != nil {
		return "", err
	}
	paths := make([]string, len(patch.Files))
	for i, file := range patch.Files {
		if paths[i], err = realPath(file.Name); err != nil { // git does not follow links
			return "", err
		}
		for !filepath.IsLocal(within(root, paths[i])) {
			root = filepath.Dir(root)
			elsewhere = root
		}
	}
	for i, file := range patch.Files {
		name := filepath.ToSlash(within(root, paths[i])) + "\t" // the tab tells git where a name with spaces ends
		if _, err := io.WriteString(w, udiff.Unified("a/"+name, "b/"+name, string(file.Old), string(file.New))); err != nil {
			return "", err
		}
	}
	return elsewhere, nil
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

func within(folder, file string) string {
	name, _ := filepath.Rel(folder, file) // both are absolute
	return name
}
