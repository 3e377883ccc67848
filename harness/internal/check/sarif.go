package check

import (
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/helm-shoal/shoal/harness/internal/rule"
	"github.com/helm-shoal/shoal/harness/internal/store"
	"github.com/helm-shoal/shoal/harness/internal/version"
)

const home = "https://github.com/helm-shoal/shoal"

// In a SARIF message, square brackets make a link.
var sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// SARIF writes the report as SARIF 2.1.0. Suppressed findings are included, marked with their reason.
func (r *Report) SARIF(w io.Writer) error {
	run := sarif.NewRunWithInformationURI("shoal", home)
	run.Tool.Driver.WithVersion(version.Shoal())
	for _, known := range rule.All {
		run.AddRule(known.Name).WithDescription(known.Summary).WithHelpURI(home + "/blob/main/docs/rules.md#" + known.Name).
			WithHelp(sarif.NewMultiformatMessageString().WithText(known.Remedy))
	}
	for _, f := range slices.Concat(r.Findings, r.Suppressed) {
		uri := &url.URL{Path: f.File}
		if path.IsAbs(f.File) {
			uri.Scheme = "file"
		}
		location := sarif.NewPhysicalLocation().WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String())).
			WithRegion(sarif.NewRegion().WithStartLine(f.Line))
		result := sarif.NewRuleResult(f.Rule).WithRuleIndex(slices.Index(rule.Names(), f.Rule)).WithLevel(string(f.Severity)).
			WithMessage(sarif.NewTextMessage(sarifText.Replace(f.fullText()))).AddLocation(sarif.NewLocationWithPhysicalLocation(location)).
			WithPartialFingerprints(map[string]string{"shoal/v1": store.Key(f.Chart, f.Rule, f.Object)})
		if f.Reason != "" {
			result.AddSuppression(sarif.NewSuppression().WithKind("external").WithJustification(f.Reason))
		}
		run.AddResult(result)
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(true)
	for _, what := range r.Unchecked {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("note").WithMessage(sarif.NewTextMessage(sarifText.Replace("Not checked: " + what))))
	}
	return sarif.NewReport().AddRun(run.AddInvocation(invocation)).PrettyWrite(w)
}
