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

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/rule"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/yamlfile"
)

// ignorePrefix and a rule's name make the annotation whose value says why the rule does not apply to an object.
const ignorePrefix = "shoal.local/ignore-"

// DefaultConfig is read from the working folder, if it is there.
const DefaultConfig = ".shoal.yaml"

// Config is the configuration file.
type Config struct {
	FormatVersion int      `yaml:"formatVersion"`
	Ignore        []Ignore `yaml:"ignore"`
}

// Ignore suppresses findings. An empty chart or object matches any, and * stands for any text.
type Ignore struct {
	Rule   string `yaml:"rule"`
	Chart  string `yaml:"chart"`
	Object string `yaml:"object"`
	Reason string `yaml:"reason"`
}

// LoadConfig reads the file, or the default one if path is "".
func LoadConfig(path string) (Config, error) {
	named := path != ""
	if !named {
		path = DefaultConfig
	}
	data, err := yamlfile.Read(func() (fs.File, error) { return os.Open(path) })
	if !named && errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	} else if err != nil {
		return Config{}, fault.Input(err)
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
		if !slices.Contains(rule.Names(), ignore.Rule) {
			at.Key("rule").Problemf("unknown rule %q; the rules are %s", ignore.Rule, strings.Join(rule.Names(), ", "))
		}
		if strings.TrimSpace(ignore.Reason) == "" {
			at.Key("reason").Problemf("say why, with reason")
		}
		if strings.Contains(ignore.Chart, "/") {
			at.Key("chart").Problemf("chart takes the name in Chart.yaml, not a path")
		}
		if err := scenario.CheckObject(ignore.Object); err != nil && ignore.Object != "" && ignore.Object != "*" {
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
	Chart    string        `json:"chart"`
	Rule     string        `json:"rule"`
	Severity rule.Severity `json:"severity"`
	Object   string        `json:"object"`
	Related  []string      `json:"related,omitempty"`
}

// covers is false for a finding that has become more severe or involves a further object.
func (k Known) covers(f Finding) bool {
	return k.Chart == f.Chart && k.Rule == f.Rule && k.Object == f.Object && k.Severity.Rank() >= f.Severity.Rank() &&
		!slices.ContainsFunc(f.Related, func(other string) bool { return !slices.Contains(k.Related, other) })
}

// BaselineOf lists the findings.
func BaselineOf(findings []Finding) Baseline {
	b := Baseline{FormatVersion: 1, Findings: []Known{}}
	for _, f := range findings {
		b.Findings = append(b.Findings, Known{f.Chart, f.Rule, f.Severity, f.Object, f.Related})
	}
	return b
}

// LoadBaseline reads what --write-baseline wrote.
func LoadBaseline(path string) (Baseline, error) {
	var b Baseline
	data, err := plain.ReadFile(path)
	if err != nil {
		return b, fault.Inputf("%w; --write-baseline creates one", err)
	}
	err = json.Unmarshal(data, &b)
	line := 1
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += bytes.Count(data[:syntax.Offset], []byte("\n"))
	} else if err == nil && b.FormatVersion != 1 {
		err = errors.New("it does not have formatVersion 1")
	}
	if err != nil {
		return b, fault.Inputf("%s:%d: not a baseline of --write-baseline: %w", path, line, err)
	}
	return b, nil
}

// Add files a chart's findings as reported or suppressed.
func (r *Report) Add(findings []Finding, config Config, baseline Baseline) {
	for _, f := range findings {
		f.Reason = strings.TrimSpace(f.Hit.Object.Annotation(ignorePrefix + f.Rule))
		if i := slices.IndexFunc(config.Ignore, func(i Ignore) bool {
			return i.Rule == f.Rule && matches(i.Chart, f.Chart) && matches(i.Object, f.Object)
		}); i >= 0 {
			f.Reason = config.Ignore[i].Reason
		} else if f.Reason == "" && slices.ContainsFunc(baseline.Findings, func(k Known) bool { return k.covers(f) }) {
			f.Reason = "in the baseline"
		}
		if f.Reason == "" {
			r.Findings = append(r.Findings, f)
		} else {
			r.Suppressed = append(r.Suppressed, f)
		}
	}
}

// CheckAnnotations fails for a suppression that names no rule or gives no reason.
func (a *Analysis) CheckAnnotations() error {
	var problems []error
	for _, o := range a.Inputs[0].Install.All() {
		for key := range kube.Map(o.Fields, "metadata", "annotations") {
			name, ours := strings.CutPrefix(key, ignorePrefix)
			where := cmp.Or(o.Template, fmt.Sprint("line ", o.Line))
			if ours && !slices.Contains(rule.Names(), name) {
				problems = append(problems, fault.Inputf("%s: the annotation %s of %s names no rule", where, key, o))
			} else if ours && strings.TrimSpace(o.Annotation(key)) == "" {
				problems = append(problems, fault.Inputf("%s: the annotation %s of %s needs the reason as its value", where, key, o))
			}
		}
	}
	return errors.Join(problems...)
}
