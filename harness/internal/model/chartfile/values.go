package chartfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
	"github.com/helm-shoal/shoal/harness/internal/sys/yamlfile"
)

// MaxValuesBytes is the limit on one file of values.
const MaxValuesBytes = 16 * plain.MiB

// Values are what the user gives on top of a chart's own. They stay unparsed until they are used, so that they
// reach a child process with the types that Helm gives them.
type Values struct {
	Files                                        [][]byte
	SetJSON, Set, SetString, SetFile, SetLiteral []string
	Contents                                     map[string]string // of the files that SetFile names
	// Names are those of the files that the user has given, in their order.
	Names []string
}

// ParseValues reads a values file as that major of Helm does. Helm 3 reads its first document, and Helm 4 merges them
// all.
func ParseValues(file []byte, major int) (values map[string]any, err error) {
	if major == 4 {
		values, err = loader4.LoadValues(bytes.NewReader(file))
	} else {
		values, err = chartutil.ReadValues(file)
	}
	return values, withLine(err, file)
}

// withLine adds the line to an error about a file of YAML, where the library has left it out.
func withLine(err error, file []byte) error {
	if line := yamlfile.MissingLine(file, fmt.Sprint(err)); line > 0 {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// NoticeSecrets has the secrets among the values hidden from all that this process prints.
func (v Values) NoticeSecrets() {
	for _, file := range v.Files {
		secret.Notice(string(file))
	}
	for _, assignment := range slices.Concat(v.SetJSON, v.Set, v.SetString, v.SetLiteral) {
		secret.Notice(assignment)
	}
	for _, content := range v.Contents {
		secret.Learn(content) // --set-file is how keys and certificates are given
	}
}

// MajorsDisagree reports whether Helm 3 and 4 read different values from a file.
func MajorsDisagree(file []byte) bool {
	if !bytes.Contains(file, []byte("\n---")) {
		return false
	}
	three, _ := ParseValues(file, 3) // a file that only one of them refuses differs too
	four, _ := ParseValues(file, 4)
	return !reflect.DeepEqual(three, four)
}

// Merge gives the values as that major of Helm would, with the precedence of its flags.
func (v Values) Merge(major int) (map[string]any, error) {
	merged := map[string]any{}
	for _, file := range v.Files {
		values, err := ParseValues(file, major)
		if err != nil {
			return nil, err
		}
		merged = loader4.MergeMaps(merged, values)
	}
	for _, flag := range []struct {
		name        string
		assignments []string
		parse       func(string, map[string]any) error
	}{
		{"set-json", v.SetJSON, strvals.ParseJSON},
		{"set", v.Set, strvals.ParseInto},
		{"set-string", v.SetString, strvals.ParseIntoString},
		{"set-file", v.SetFile, v.parseSetFile},
		{"set-literal", v.SetLiteral, strvals.ParseLiteralInto},
	} {
		for _, assignment := range flag.assignments {
			if err := flag.parse(assignment, merged); err != nil {
				return nil, fmt.Errorf("--%s%s: %w", flag.name, keyOf(assignment), err)
			}
		}
	}
	return merged, nil
}

// keyOf names an assignment without its value, after a space. It is "" for one that may be all value.
func keyOf(assignment string) string {
	if key, _, hasValue := strings.Cut(assignment, "="); hasValue {
		return " " + key
	}
	return ""
}

func (v Values) parseSetFile(assignment string, into map[string]any) error {
	return strvals.ParseIntoFile(assignment, into, func(name []rune) (any, error) {
		return v.Contents[string(name)], nil
	})
}

// ReadFiles reads the named values files, of which - is stdin, and those that SetFile names. It fails for values that
// one of the majors would refuse.
func (v *Values) ReadFiles(names []string, stdin io.Reader, majors []int) error {
	var problems []error
	for _, name := range names {
		var data []byte
		var err error
		if name == "-" {
			data, err = plain.Read(stdin, MaxValuesBytes)
		} else {
			data, err = plain.ReadFile(name, MaxValuesBytes)
		}
		for i := 0; i < len(majors) && err == nil; i++ {
			_, err = ParseValues(data, majors[i])
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
		}
		v.Files = append(v.Files, data)
		v.Names = append(v.Names, name)
	}
	problems = append(problems, v.readSetFiles())
	if err := errors.Join(problems...); err != nil {
		return err
	}
	flags := *v
	flags.Files = nil
	flags.NoticeSecrets()
	_, err := flags.Merge(3) // the majors read these alike
	return err
}

func (v *Values) readSetFiles() error {
	v.Contents = map[string]string{}
	for _, assignment := range v.SetFile {
		_, err := strvals.ParseFile(assignment, func(name []rune) (any, error) {
			f, err := os.Open(string(name))
			if err != nil {
				return nil, err
			}
			defer f.Close()
			data, err := plain.ReadBytes(f, MaxValuesBytes)
			v.Contents[string(name)] = string(data)
			return "", err
		})
		if err != nil {
			return fmt.Errorf("--set-file %s: %w", assignment, err)
		}
	}
	return nil
}

// Map returns a copy with change applied to each file and to each assignment of --set.
func (v Values) Map(change func([]byte) []byte) Values {
	v.Files, v.Set = slices.Clone(v.Files), slices.Clone(v.Set)
	for i, file := range v.Files {
		v.Files[i] = change(file)
	}
	for i, assignment := range v.Set {
		v.Set[i] = string(change([]byte(assignment)))
	}
	return v
}

// Empty reports whether the user has given none.
func (v Values) Empty() bool {
	return len(v.Files)+len(slices.Concat(v.SetJSON, v.Set, v.SetString, v.SetFile, v.SetLiteral)) == 0
}

// CIFiles lists the files of values with which chart-testing installs the chart in a folder.
func CIFiles(folder string) []string {
	var files []string
	entries, _ := os.ReadDir(filepath.Join(folder, "ci")) // most charts have no such folder
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), "-values.yaml") {
			files = append(files, filepath.Join(folder, "ci", entry.Name()))
		}
	}
	return files
}
