package helm

import (
	"fmt"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
)

// Values are what the user gives on top of a chart's own. They stay unparsed until they are used, because JSON
// would turn the integers of --set into floats on their way to a child process.
type Values struct {
	Files                                        [][]byte
	SetJSON, Set, SetString, SetFile, SetLiteral []string
	Contents                                     map[string]string // of the files that SetFile names
}

// Merge gives the values with the precedence of Helm's flags.
func (v Values) Merge() (map[string]any, error) {
	merged := map[string]any{}
	for _, file := range v.Files {
		values, err := chartutil.ReadValues(file)
		if err != nil {
			return nil, err
		}
		merged = chartutil.MergeTables(values, merged)
	}
	fromFile := func(assignment string, into map[string]any) error {
		return strvals.ParseIntoFile(assignment, into, func(name []rune) (any, error) { return v.Contents[string(name)], nil })
	}
	for _, flag := range []struct {
		name        string
		assignments []string
		parse       func(string, map[string]any) error
	}{
		{"set-json", v.SetJSON, strvals.ParseJSON}, {"set", v.Set, strvals.ParseInto}, {"set-string", v.SetString, strvals.ParseIntoString},
		{"set-file", v.SetFile, fromFile}, {"set-literal", v.SetLiteral, strvals.ParseLiteralInto},
	} {
		for _, assignment := range flag.assignments {
			if err := flag.parse(assignment, merged); err != nil {
				return nil, fmt.Errorf("--%s: %w", flag.name, err)
			}
		}
	}
	return merged, nil
}
