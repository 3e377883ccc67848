package chartfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

func TestEachMajorReadsAFileOfSeveralDocumentsInItsOwnWay(t *testing.T) {
	g, values := NewWithT(t), Values{Files: [][]byte{[]byte("a: one\n---\na: two\n")}}
	g.Expect(values.Merge(3)).To(HaveKeyWithValue("a", "one"))
	g.Expect(values.Merge(4)).To(HaveKeyWithValue("a", "two"))
	g.Expect(MajorsDisagree(values.Files[0])).To(BeTrue())
	g.Expect(MajorsDisagree([]byte("# header\n---\na: one\n"))).To(BeFalse())
}

func TestFlagsWinOverFilesAsTheyDoForHelm(t *testing.T) {
	g, text := NewWithT(t), filepath.Join(t.TempDir(), "text")
	g.Expect(store.Create(text, []byte("from a file"))).To(Succeed())
	values := Values{Set: []string{"b=set,c=set"}, SetString: []string{"c=007"}, SetFile: []string{"d=" + text}}
	g.Expect(values.ReadFiles([]string{"-"}, strings.NewReader("\ufeffa: file\r\nb: file\r\n"), []int{3, 4})).To(Succeed())
	g.Expect(values.Merge(3)).To(Equal(map[string]any{"a": "file", "b": "set", "c": "007", "d": "from a file"}))
}

func TestAWrongFileOfAnySizeIsRefusedAtTheLimit(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	huge := filepath.Join(dir, "dump.sql")
	chart := Chart{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		{Name: "dump.sql"},
	}
	g.Expect(chart.Write(dir)).To(Succeed())
	g.Expect(os.Truncate(huge, 2<<30)).To(Succeed()) // it takes no room on the disk

	g.Expect(new(Values).ReadFiles([]string{huge}, nil, []int{3})).To(MatchError(plain.TooLarge(MaxValuesBytes)))
	g.Expect(Read(dir)).Error().To(MatchError(plain.TooLarge(maxChartBytes)))
	g.Expect(store.Create(filepath.Join(dir, ".helmignore"), []byte("*.sql"))).To(Succeed())
	g.Expect(Read(dir)).To(HaveLen(2))
}

func TestAnErrorInValuesHasItsLine(t *testing.T) {
	for name, secondLine := range map[string]string{
		"Latin-1":             "b: caf\xe9 au lait\n",
		"a Latin-1 last byte": "b: caf\xe9",
		"a control character": "b: \x1b[1m\n",
		"an unknown alias":    "b: *c\n",
	} {
		t.Run(name, func(t *testing.T) {
			g, folder := NewWithT(t), t.TempDir()
			file := []byte("a: \"\t\"\r\n" + secondLine)
			for _, major := range []int{3, 4} {
				_, err := ParseValues(file, major)
				g.Expect(err).To(MatchError(HavePrefix("line 2: ")))
			}

			metadata := []byte("{apiVersion: v2, name: app, version: 1.0.0}")
			g.Expect(os.WriteFile(filepath.Join(folder, "Chart.yaml"), metadata, 0o600)).To(Succeed())
			g.Expect(os.WriteFile(filepath.Join(folder, "values.yaml"), file, 0o600)).To(Succeed())
			g.Expect(Open(folder)).Error().To(MatchError(HavePrefix("cannot load values.yaml: line 2: ")))
		})
	}
}
