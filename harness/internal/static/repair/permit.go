package repair

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// mayEdit reports whether all of a draft's lines are the user's to change, and fit to be shown.
func (f *Finder) mayEdit(d *draft, hit rule.Hit) bool {
	for _, edit := range d.edits() {
		if !f.isUsersOwn(edit.File) || f.revealsSecret(d, edit, hit) {
			return false
		}
	}
	return true
}

// isUsersOwn is false for a file that a link leads to outside the tree, and for the copy of a remote dependency, which
// the next `helm dependency update` would replace.
func (f *Finder) isUsersOwn(file string) bool {
	if !f.site.Owns(file) || !isInside(f.site.Root, f.site.InChart(file)) {
		return false
	}
	parts := strings.Split(file, "/")
	if parts[0] != "charts" {
		return true
	}
	subchartFolder := path.Join("charts", parts[1])
	subchart := chartfile.Metadata(f.site.InChart(subchartFolder)).Name
	for _, dependency := range chartfile.Metadata(f.site.Chart).Dependencies {
		if dependency == nil || dependency.Name != subchart {
			continue
		}
		isRemote := dependency.Repository != "" && !strings.HasPrefix(dependency.Repository, "file://")
		if isRemote {
			return false
		}
	}
	return true
}

// isInside reports whether a file is in the folder, once all links have been followed.
func isInside(folder, file string) bool {
	realFolder, folderErr := store.RealPath(folder)
	realFile, fileErr := store.RealPath(file)
	if folderErr != nil || fileErr != nil {
		return false
	}
	inside, err := filepath.Rel(realFolder, realFile)
	return err == nil && filepath.IsLocal(inside)
}

// revealsSecret reports whether an edit would carry a secret into the report, which quotes its lines.
func (f *Finder) revealsSecret(d *draft, edit edit, hit rule.Hit) bool {
	hasKnownSecret := f.textOf(edit.File).shown[edit.Line-1] != d.chart.Text(edit.Spot)
	if hasKnownSecret {
		return true
	}
	// HideLines knows only the strings of a Secret. A value that needs quotes, as in `pin: 1234`, is no string yet.
	quotesSecretsValue := hit.Object.Kind == "Secret" && hit.Corrections[0].Action == rule.Quote
	isWrittenOut := len(d.chart.Line(edit.Spot).Actions) == 0
	return quotesSecretsValue && isWrittenOut
}
