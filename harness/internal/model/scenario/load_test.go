package scenario

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const good = `formatVersion: 1
name: sample
variants:
  - name: naive
    role: naive
    steps:
      - install: {set: {replicas: 2}, timeout: 5s}
      - symptom: {event: FailedMount}
`

// anyChart has every chart but one named missing, and no file.
var anyChart = folder{
	open: func(string) (fs.File, error) { return nil, fs.ErrNotExist },
	chart: func(name string) (chartfile.Chart, error) {
		if name == "missing" {
			return nil, fs.ErrNotExist
		}
		return chartfile.Chart{{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")}}, nil
	},
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	g := NewWithT(t)
	clean, err := parse("s.yaml", []byte(good), anyChart)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(clean.Variants[0].Steps[0].String()).To(Equal("helm install demo naive --set replicas=2 --timeout 5s"))
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(good, "\n", "\r\n"),
		"BOM":               "\ufeff" + good,
		"blank lines":       "\n\n" + strings.ReplaceAll(good, "\n", "  \n\n"),
		"document marks":    "---\n" + good + "---\n",
		"a space in a time": strings.Replace(good, "5s", "5 s", 1),
	} {
		g.Expect(parse("s.yaml", []byte(text), anyChart)).To(Equal(clean), name)
	}
}

func TestEveryProblemIsListedWithItsLine(t *testing.T) {
	_, err := parse("s.yaml", []byte(`formatVersion: 1
name: Bad Name
addons: [kafka]
variants:
  - name: naive
    role: naive
    steps:
      - install: {chart: missing, timeout: 30, wiat: true}
      - uninstall:
      - expect: {state: ready, of: app}
      - never: {release: deplyed, within: 5s}
      - expect: {log: "${secret.nope}"}
`), anyChart)
	g := NewWithT(t)
	g.Expect(exit.Code(err)).To(Equal(exit.BadInput))
	g.Expect(strings.Split(err.Error(), "\n")).To(ConsistOf(
		HavePrefix("s.yaml:2: the scenario needs a name"),
		HavePrefix("s.yaml:3: an add-on is one of"),
		HavePrefix(`s.yaml:7: variant "naive" must fail, so it needs a symptom`),
		HavePrefix("s.yaml:8: expected a time with its unit"),
		HavePrefix(`s.yaml:8: unknown key "wiat" (did you mean wait?)`),
		HavePrefix(`s.yaml:8: chart "missing"`),
		HavePrefix("s.yaml:9: the step has no action"),
		HavePrefix("s.yaml:10: state takes one word with a capital"),
		HavePrefix("s.yaml:10: an object is written Kind/name"),
		HavePrefix("s.yaml:11: release is one of"),
		HavePrefix("s.yaml:11: never takes for"),
		HavePrefix("s.yaml:12: ${secret.nope} is not among"),
	))
}

func TestOneMistakeGivesOneProblem(t *testing.T) {
	for _, c := range []struct{ file, problem string }{
		{
			file:    good + "      - instal: {}\n",
			problem: `s.yaml:9: unknown key "instal"`,
		},
		{
			file: good + `      # - never: *mont
      - never: {log: a*mont}
      - never: *mont
`,
			problem: "s.yaml:11: unknown anchor 'mont' referenced",
		},
		{
			file:    good + "# caf\xe9 au lait\n",
			problem: "s.yaml:9: invalid trailing UTF-8 octet",
		},
		{
			file:    good + "life: {change: {image: {tag: two}}, working: [expect: {log: x}]}\n",
			problem: `s.yaml:9: image takes one value; as with --set, write a path such as image.tag or "args[0]"`,
		},
		{
			file:    good + "rules: [late]\n",
			problem: `s.yaml:9: a rule is one of ` + plain.List(builtInRules()) + `, not "late"`,
		},
		{
			file:    good + "      - {uninstall: {}, only: 5}\n",
			problem: `s.yaml:9: only is one of 3, 4, not "5"`,
		},
		{
			file:    strings.Replace(good, "    steps", "    helm: 4\n    steps", 1) + "      - {uninstall: {}, only: 3}\n",
			problem: "s.yaml:10: the step would never run, since its variant says helm: 4",
		},
		{
			file:    good + "      - uninstall: {release: a\n",
			problem: "s.yaml:9: did not find expected ',' or '}', on this line or in the block that starts here",
		},
	} {
		_, err := parse("s.yaml", []byte(c.file), anyChart)
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix(c.problem), Not(ContainSubstring("\n")))))
	}
}

func TestFilesThatAreRefusedWhole(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	const symptom = "symptom: {event: FailedMount}"
	const fixWithAnEmptyStage = `  - name: f
    role: fix
    steps:
      - install: {}
      - expect: {log: x}
    stages:
      upgrade: {steps: [], expect: []}
life:
  change: {a: b}
  working:
    - expect: {log: x}
`
	for want, text := range map[string]string{
		"limit of 1 MiB":           good + "#" + strings.Repeat("x", 1<<20),
		"past the limit of 500":    good + strings.Repeat("      - expect: {log: x}\n", 499),
		"limit of 100000 values":   bomb,
		"aliases written out":      "a: &a [*a]\n",
		"the file is empty":        "# nothing\n",
		":10: a second YAML":       good + "---\nname: other\n",
		"format 2 is newer":        strings.Replace(good, "formatVersion: 1", "formatVersion: 2", 1),
		"indented with spaces":     "variants:\n\t- name: x\n",
		"must be a mapping":        "- a\n",
		`"name" already defined`:   good + "name: again\n",
		"an empty equals":          good + "      - expect: {log: x, equals: ''}\n",
		"and is not forcing":       strings.Replace(good, symptom, "{"+symptom+", forcing: true}", 1),
		"leave expect out":         good + fixWithAnEmptyStage,
		"uninstall takes no chart": good + "      - uninstall: {chart: other}\n",
		"revision belongs to":      good + "      - install: {revision: 7}\n",
		"counted from 1":           good + "      - never: {log: x, of: Deployment/a, pod: -1}\n",
		"cannot be negative":       good + "hold: {object: Job/j, podsMeanwhile: -1}\n",
		"would pass with nothing":  strings.NewReplacer("role: naive", "role: fix", "symptom", "never").Replace(good),
	} {
		_, err := parse("s.yaml", []byte(text), anyChart)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestWhatAVariantRunsUnder(t *testing.T) {
	g := NewWithT(t)
	s, err := parse("s.yaml", []byte(good+`
  - name: pinned
    role: naive
    helm: 4
    steps:
      - install: {}
      - symptom: {log: x}
  - name: applied
    role: naive
    differs: {note: n}
    steps:
      - apply: {}
      - symptom: {log: x}
  - name: missing
    role: control
    addons: [flux]
    steps:
      - commit: {remove: true}
      - expect: {log: x}
`), anyChart)
	g.Expect(err).NotTo(HaveOccurred(), "a commit that removes needs no chart")
	var parts []string
	for i := range s.Variants {
		for _, c := range (Selected{s, &s.Variants[i]}).Cases(Matrix{Majors: []int{3, 3}}) {
			parts = append(parts, fmt.Sprint(c.Variant.Name, " ", c.Stages[0].Helm, c.Stages[0].MustFail))
		}
	}
	g.Expect(parts).To(Equal([]string{"naive 3 true", "pinned 4 true", "applied 0 true", "missing 4 false"}))
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(good))
	for _, name := range []string{"mount-race", "cpu-deadlock"} {
		data, _ := shoal.Files.ReadFile("scenarios/" + name + "/" + FileName)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := parse("s.yaml", data, anyChart)
		if err != nil {
			NewWithT(t).Expect(err.Error()).To(MatchRegexp(`^s\.yaml:\d+: `))
			return
		}
		for i := range s.Variants {
			for _, c := range (Selected{s, &s.Variants[i]}).Cases(Matrix{Majors: []int{3, 4}}) {
				NewWithT(t).Expect(c.String()).To(HavePrefix(s.Name + "/"))
			}
		}
	})
}

func TestSelectFindsFoldersAndTheirVariants(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.CopyFS(filepath.Join(dir, "naive"), os.DirFS("../../../../charts/mount-race/naive"))).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, FileName), []byte(good), 0o600)).To(Succeed())
	for _, arg := range []string{dir, dir + "/", filepath.Join(dir, "naive"), filepath.Join(dir, FileName)} {
		g.Expect(Select([]string{arg, dir}, nil)).To(HaveExactElements(HaveField("Scenario.Name", "sample")), arg)
	}
	g.Expect(Select([]string{"mount-race"}, []string{"fix"})).To(HaveExactElements(
		HaveField("Variant.Name", "hook"),
		HaveField("Variant.Name", "split"),
	))
}

func TestAFixGoesThroughItsWholeLife(t *testing.T) {
	g := NewWithT(t)
	selected, err := Select([]string{"job-ordering/split"}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	outline := func(m Matrix) (cases []string) {
		for _, c := range selected[0].Cases(m) {
			text := ""
			for _, p := range c.Stages {
				if p.SetUp {
					text += "~"
				}
				text += fmt.Sprintf("%s@%d ", p.Name, p.Helm)
			}
			cases = append(cases, strings.TrimSpace(text))
		}
		return cases
	}
	g.Expect(outline(Matrix{Majors: []int{3, 4}})).To(Equal([]string{
		"install@3 upgrade@3 rollback@3 uninstall@3 reinstall@3", "from-naive@3",
		"install@4 upgrade@4 rollback@4 uninstall@4 reinstall@4", "from-naive@4", "~install@3 upgrade@4",
	}))
	onlyRollback := Matrix{Majors: []int{4}, Stages: []StageName{Rollback}}
	g.Expect(outline(onlyRollback)).To(Equal([]string{"~install@4 ~upgrade@4 rollback@4"}))
	uninstall := selected[0].Cases(Matrix{Majors: []int{3}})[0].Stages[3].Steps
	g.Expect(fmt.Sprint(uninstall[:2])).To(Equal("[helm uninstall demo helm uninstall config]"))
}

func TestBuiltInScenariosAreComplete(t *testing.T) {
	g := NewWithT(t)
	schema, err := jsonschema.NewCompiler().Compile("../../../../" + schemaFile)
	g.Expect(err).NotTo(HaveOccurred())
	validate := func(text []byte) error {
		data, err := yaml.YAMLToJSON(text)
		g.Expect(err).NotTo(HaveOccurred())
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		g.Expect(err).NotTo(HaveOccurred())
		return schema.Validate(document)
	}
	g.Expect(validate([]byte(good + "colour: blue\n"))).NotTo(Succeed())

	g.Expect(BuiltInNames()).To(HaveLen(39))
	for _, name := range BuiltInNames() {
		s, err := BuiltIn(name)
		g.Expect(err).NotTo(HaveOccurred())
		text, _ := shoal.Files.ReadFile("scenarios/" + name + "/" + FileName)
		g.Expect(validate(text)).To(Succeed(), name)
		g.Expect(*s).To(And(
			HaveField("Name", name),
			HaveField("Story", Not(BeEmpty())),
			HaveField("Cause", Not(BeEmpty())),
			HaveField("Life", Not(BeNil())),
		))
		g.Expect(s.Recommended()).To(HaveField("Recommended", true), name)
		lesson, _ := shoal.Files.ReadFile("scenarios/" + name + "/README.md")
		for _, heading := range []string{"Symptom", "Cause", "Fixes", "By hand", "Where the popular advice is wrong"} {
			g.Expect(string(lesson)).To(ContainSubstring("\n## "+heading+"\n"), name)
		}
	}
}

func TestValuesKeepTheirTextAndTakeAliases(t *testing.T) {
	g := NewWithT(t)
	s, err := parse("s.yaml", []byte(good+`      - upgrade: {set: &base {tag: &tag 1.10, empty: , "args[0]": true}}
      - upgrade: {set: {<<: *base, again: *tag}}
`), anyChart)
	g.Expect(err).NotTo(HaveOccurred())
	merged := s.Variants[0].Steps[3].Upgrade.Set
	g.Expect(merged).To(Equal(Values{"tag": "1.10", "again": "1.10", "empty": "", "args[0]": "true"}))
}
