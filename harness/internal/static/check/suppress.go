package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/glob"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/yamlfile"
)

// ignorePrefix and a rule's name make the annotation whose value says why the rule does not apply to an object.
const ignorePrefix = "shoal.local/ignore-"

// DefaultConfig is read from the working folder, if it is there.
const DefaultConfig = ".shoal.yaml"

// otherDefaultConfig is read if that is not there.
const otherDefaultConfig = ".shoal.yml"

const maxBaselineBytes = 32 * plain.MiB

// Config is the configuration file.
type Config struct {
	FormatVersion int      `yaml:"formatVersion"`
	Ignore        []Ignore `yaml:"ignore"`

	Warnings []string `yaml:"-"`
}

// Ignore suppresses findings. An empty chart or object matches any, and * stands for any text.
type Ignore struct {
	Rule   finding.Rule `yaml:"rule"`
	Chart  string       `yaml:"chart"`
	Object string       `yaml:"object"`
	Reason string       `yaml:"reason"`
}

// LoadConfig reads the file, or the default one if path is "".
func LoadConfig(path string) (Config, error) {
	if path != "" {
		return readConfig(path)
	}
	present := slices.DeleteFunc([]string{DefaultConfig, otherDefaultConfig}, func(name string) bool {
		_, err := os.Stat(name)
		return errors.Is(err, fs.ErrNotExist)
	})
	if len(present) == 0 {
		return Config{}, nil
	}
	config, err := readConfig(present[0])
	if len(present) > 1 {
		config.Warnings = []string{
			fmt.Sprintf("%s is not read, as %s stands beside it; keep one of them", present[1], present[0]),
		}
	}
	return config, err
}

func readConfig(path string) (Config, error) {
	data, err := plain.ReadFile(path, yamlfile.MaxBytes)
	if err != nil {
		return Config{}, exit.Inputf("%s: %w", path, err)
	}
	if yamlfile.Blank(data) {
		return Config{}, nil
	}
	config, file := yamlfile.Parse[Config](path, data)
	if config == nil {
		return Config{}, file.Err()
	}
	if config.FormatVersion != 1 {
		file.Top().Key("formatVersion").Problemf("the file must say formatVersion: 1")
	}
	for i, ignore := range config.Ignore {
		at := file.Top().Key("ignore").Item(i)
		if !slices.Contains(finding.Rules, ignore.Rule) {
			at.Key("rule").Problemf("unknown rule %q; the rules are %s", ignore.Rule, plain.List(finding.Rules))
		}
		if strings.TrimSpace(ignore.Reason) == "" {
			at.Key("reason").Problemf("say why, with reason")
		}
		if strings.Contains(ignore.Chart, "/") {
			at.Key("chart").Problemf("chart takes the name in Chart.yaml, not a path")
		}
		if err := kube.CheckName(ignore.Object); err != nil && ignore.Object != "" && ignore.Object != "*" {
			at.Key("object").Problemf("%v", err)
		}
	}
	return *config, file.Err()
}

// Baseline lists findings that are known, so that only new ones count.
type Baseline struct {
	FormatVersion int     `json:"formatVersion"`
	Findings      []Known `json:"findings"`
}

// Known identifies a finding by what it is about, and not by its wording or its line.
type Known struct {
	Chart    string           `json:"chart"`
	Rule     finding.Rule     `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Object   string           `json:"object"`
	Related  []string         `json:"related,omitempty"`
}

// covers takes a finding of the same object. It is false for one that has become more severe or involves a further
// object.
func (k Known) covers(f finding.Finding) bool {
	return k.Chart == f.Chart && k.Rule == f.Rule && k.Severity.Rank() >= f.Severity.Rank() &&
		!slices.ContainsFunc(f.Related, func(other string) bool { return !slices.Contains(k.Related, other) })
}

// BaselineOf lists the findings.
func BaselineOf(findings []finding.Finding) Baseline {
	b := Baseline{FormatVersion: 1, Findings: []Known{}}
	for _, f := range findings {
		b.Findings = append(b.Findings, Known{f.Chart, f.Rule, f.Severity, f.Object, f.Related})
	}
	return b
}

// LoadBaseline reads what --write-baseline wrote.
func LoadBaseline(path string) (Baseline, error) {
	var b Baseline
	data, err := plain.ReadFile(path, maxBaselineBytes)
	if err != nil {
		return b, exit.Inputf("%s: %w; --write-baseline creates a baseline", path, err)
	}
	err = json.Unmarshal(data, &b)
	line := 1
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += bytes.Count(data[:syntax.Offset], []byte("\n"))
	} else if err == nil && b.FormatVersion != 1 {
		err = errors.New("it does not have formatVersion 1")
	}
	if err != nil {
		return b, exit.Inputf("%s:%d: not a baseline of --write-baseline: %w", path, line, err)
	}
	return b, nil
}

func (i Ignore) covers(f finding.Finding) bool {
	return i.Rule == f.Rule && glob.Match(cmp.Or(i.Chart, "*"), f.Chart) && glob.Match(cmp.Or(i.Object, "*"), f.Object)
}

// file adds a chart's findings to the report, as reported or as suppressed.
func (c *Checker) file(report *finding.Report, a *Analysis, location string) {
	known := map[string][]Known{}
	for _, k := range c.Known.Findings {
		known[k.Object] = append(known[k.Object], k)
	}
	for _, f := range a.Findings(location) {
		f.Reason = strings.TrimSpace(a.Hits[f.Hit].Object.Annotation(ignorePrefix + string(f.Rule)))
		if i := slices.IndexFunc(c.Config.Ignore, func(i Ignore) bool { return i.covers(f) }); i >= 0 {
			f.Reason = c.Config.Ignore[i].Reason
		} else if f.Reason == "" && slices.ContainsFunc(known[f.Object], func(k Known) bool { return k.covers(f) }) {
			f.Reason = "in the baseline"
		}
		if f.Reason == "" {
			report.Findings = append(report.Findings, f)
		} else {
			report.Suppressed = append(report.Suppressed, f)
		}
	}
}

// CheckAnnotations fails for a suppression that names no rule or gives no reason.
func (a *Analysis) CheckAnnotations() error {
	var problems []error
	for _, o := range a.Inputs[0].Install.All() {
		for key := range kube.Map(o.Fields, "metadata", "annotations") {
			name, ours := strings.CutPrefix(key, ignorePrefix)
			where := o.Place()
			if ours && !slices.Contains(finding.Rules, finding.Rule(name)) {
				problems = append(problems, exit.Inputf("%s: the annotation %s of %s names no rule", where, key, o))
			} else if ours && strings.TrimSpace(o.Annotation(key)) == "" {
				problems = append(problems,
					exit.Inputf("%s: the annotation %s of %s needs the reason as its value", where, key, o))
			}
		}
	}
	return errors.Join(problems...)
}
