package chartfile

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"helm.sh/helm/v3/pkg/ignore"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// maxChartBytes is the limit that Helm sets on an unpacked archive. It sets none on a folder.
const maxChartBytes = 100 * plain.MiB

// checkSize fails for a folder whose files, less those of .helmignore, are past the limit. It reads none of them.
func checkSize(dir string) error {
	rules, err := ignore.ParseFile(filepath.Join(dir, ignore.HelmIgnore))
	if err != nil {
		rules = ignore.Empty() // there is no such file, or Helm will say what is wrong with it
	}
	rules.AddDefaults()
	if sizeOf(dir, "", rules, maxChartBytes) > maxChartBytes {
		return fmt.Errorf("the chart is %w; .helmignore can leave files out", plain.TooLarge(maxChartBytes))
	}
	return nil
}

// sizeOf follows symbolic links as Helm does, and stops counting once it is past the limit.
func sizeOf(root, folder string, rules *ignore.Rules, limit int64) (size int64) {
	entries, _ := os.ReadDir(filepath.Join(root, folder)) // Helm reports what cannot be read
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		info, err := os.Stat(filepath.Join(root, name))
		if err != nil || rules.Ignore(name, info) {
			continue
		}
		size += info.Size()
		if info.IsDir() {
			size += sizeOf(root, name, rules, limit-size)
		}
		if size > limit {
			break
		}
	}
	return size
}
