package render

import (
	"errors"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

// renderer carries out one request. It parses each distinct document once.
type renderer struct {
	Request
	memory *memory
	result *Result
	known  map[string]int // the index in result.Contents of each text
	// missedOwnObject says that lookup has asked for an object that the upgrade adds. The next upgrade will find it.
	missedOwnObject bool
}

// Here renders in this process, with no limit on time or memory. It is for a process that is already limited.
func Here(request Request) (*Result, error) { return newMemory().render(request) }

func (m *memory) render(request Request) (*Result, error) {
	if request.OnlyFiles {
		read, err := m.chart(request.Chart)
		if err != nil {
			return nil, err
		}
		return &Result{Files: read.files}, nil
	}
	result, err := m.renderOnce(request)
	hasFailed := err != nil || result.UpgradeFailure != "" || request.Previous != nil && result.Previous == nil
	if hasFailed && request.QuickKeys { // a template may insist on the sort of key that it has asked for
		request.QuickKeys = false
		return m.renderOnce(request)
	}
	return result, err
}

func (m *memory) renderOnce(request Request) (*Result, error) {
	request.Values.NoticeSecrets()
	request.PreviousValues.NoticeSecrets()
	result := &Result{RepeatedKeys: map[int]RepeatedKey{}}
	r := &renderer{Request: request, memory: m, result: result, known: map[string]int{}}

	chart, err := r.open(r.Chart, r.Values)
	if err != nil {
		return nil, err
	}
	result.Name = chart.name
	result.Lacks = chart.lacks
	if r.Previous != nil {
		if err := r.renderPrevious(); err != nil {
			r.Previous = nil // the rest goes on as if none had been given
			what := "the upgrade rules, as the previous chart does not render: " + err.Error()
			r.leaveOut(finding.PreviousUnread, what)
		}
	}

	result.Install, err = chart.render(firstInstall)
	if err != nil {
		return nil, err
	}
	if !r.Steady { // stand-ins for keys and certificates would give another size
		result.OversizeRecord = chart.oversizeRecord()
	}
	isAlreadyRendered := r.Chart.Manifests != nil
	if isAlreadyRendered && !r.AsTemplate {
		// The gap names the rule that cannot run.
		r.leaveOut(finding.NotGiven, "regenerated-secret: it takes the chart, to render it twice")
	}

	result.Upgrade = result.Install
	if chart.varies {
		if err := r.renderUpgrade(chart); err != nil {
			// The install can still be checked, so the failure is a fact for the rules and no error.
			result.UpgradeFailure = secret.Hide(err.Error())
			r.leaveOut(finding.Broken, "what the chart renders on upgrade, which fails")
		}
	}
	if r.Verbatim {
		r.replaceContentsByTexts()
	}
	return result, nil
}

// renderPrevious fills in the result's Previous.
func (r *renderer) renderPrevious() error {
	previous, err := r.open(r.Previous, r.PreviousValues)
	if err != nil {
		return err
	}
	if !slices.Equal(previous.lacks, r.result.Lacks) {
		// The objects of those dependencies would seem to come or go.
		return errors.New("it does not lack the same dependencies")
	}
	documents, err := previous.render(firstInstall)
	if err != nil {
		return err
	}
	if documents == nil {
		// A chart that renders nothing gets an empty list, since nil means that there is no previous chart.
		documents = []Document{}
	}
	r.result.Previous = documents
	return nil
}

// renderUpgrade fills in the result's Upgrade and Again, if an upgrade renders something else than an install.
func (r *renderer) renderUpgrade(chart *opened) error {
	cluster := r.result.Install
	if r.Previous != nil {
		cluster = r.result.Previous
	}
	upgrade, err := chart.render(pass{isUpgrade: true, cluster: cluster})
	if err != nil {
		return err
	}
	if slices.Equal(upgrade, r.result.Install) && !r.missedOwnObject {
		return nil
	}
	r.result.Upgrade = upgrade

	if r.Previous != nil {
		// A Secret that the previous chart lacks is rightly drawn at random by the first upgrade. The second rendering
		// looks it up in that upgrade, so that it differs only if the chart draws it anew each time.
		cluster = upgrade
	}
	again, err := chart.render(pass{isUpgrade: true, cluster: cluster})
	if err != nil {
		return err
	}
	r.result.Again = again
	return nil
}

// leaveOut records something that cannot be checked.
func (r *renderer) leaveOut(cause finding.Cause, what string) {
	r.result.Gaps = finding.AddGaps(r.result.Gaps, finding.Gap{Cause: cause, What: secret.Hide(what)})
}

// pass is one rendering of a chart.
type pass struct {
	isUpgrade bool
	cluster   []Document // what lookup finds
}

// firstInstall is an install into an empty cluster.
var firstInstall = pass{isUpgrade: false, cluster: nil}

// revision is the number that templates see as .Release.Revision.
func (p pass) revision() int {
	if p.isUpgrade {
		return 2
	}
	return 1
}

// opened is a chart or a stream of manifests, ready to render.
type opened struct {
	name   string
	lacks  []string // the dependencies that it wants and does not have
	varies bool     // an upgrade may render something else than an install
	render func(pass) ([]Document, error)
	// oversizeRecord gives the size of Helm's record of the last rendering if a Secret cannot hold it, or 0.
	oversizeRecord func() int
}

func (r *renderer) open(source *Source, values chartfile.Values) (*opened, error) {
	if source.Manifests == nil {
		return r.openChart(source, values)
	}
	return &opened{
		render:         func(pass) ([]Document, error) { return r.stream(source.Manifests) },
		oversizeRecord: func() int { return 0 }, // the chart's files are unknown
	}, nil
}
