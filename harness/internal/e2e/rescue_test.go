//go:build e2e

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

// The rescue stage has Shoal's own Helm do the steps. This gives the commands that the lessons print to the real one.
func TestTheLessonsRescuesRunAsPrinted(t *testing.T) {
	if *diagnosed == "" {
		t.Skip("make e2e-diagnose runs it")
	}
	t.Setenv("SHOAL_CACHE", home)
	selected, err := scenario.Select(nil, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	commandsOf := func(c scenario.Case) string { return lesson.Commands(c.Scenario, c.Variant, c.Via, c.Stages[0].Helm) }

	var cases []scenario.Case
	seen := sets.New[string]()
	matrix := scenario.Matrix{Majors: []int{3, 4}, Stages: []scenario.StageName{scenario.Install}}
	for _, c := range scenario.Plan(selected, matrix, 1) {
		commands := commandsOf(c)
		isTyped := strings.Contains(commands, "helm ") || strings.Contains(commands, "kubectl ")
		isWanted := regexp.MustCompile(*diagnosed).MatchString(nameOf(c)) && !seen.Has(nameOf(c)+commands)
		if c.Stages[0].MustFail && isTyped && isWanted {
			seen.Insert(nameOf(c) + commands)
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Skip("no such variant was selected")
	}
	visitEach(t, cases, func(v visit) {
		v.shell(strings.ReplaceAll(commandsOf(v.Case), "NAMESPACE", v.namespace))
		v.expectHealthy(removesRelease(slices.Concat(v.Variant.Steps, v.Variant.Rescue.Steps)))
		v.t.Log("rescued")
	})
}
