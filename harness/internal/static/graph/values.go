package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// Layer is a file of values.
type Layer struct {
	Data []byte
	// InChart names a file of the chart in place of Data. With Optional it need not exist.
	InChart  string
	Optional bool
	// File is where the user writes it, or "".
	File string
}

// ChartReader gives the files of a release's chart. It is called only if a layer is among them.
type ChartReader func() (chartfile.Chart, error)

// Values gives what the deployer hands to Helm.
func (r *Release) Values(read ChartReader) (chartfile.Values, error) {
	values := r.Flags
	files, err := contents(r.Layers, read)
	values.Files = append(files, values.Files...)
	return values, err
}

// DefaultValues gives what takes the place of the chart's values.yaml, or nil.
func (r *Release) DefaultValues(read ChartReader) ([]byte, error) {
	files, err := contents(r.Defaults, read)
	if err != nil || len(r.Defaults) == 0 {
		return nil, err
	}
	merged, err := chartfile.Values{Files: files}.Merge(3)
	if err != nil {
		return nil, err
	}
	return kube.Encode(merged)
}

func contents(layers []Layer, read ChartReader) ([][]byte, error) {
	var files [][]byte
	for _, layer := range layers {
		if layer.InChart != "" {
			chart, err := read()
			i := slices.IndexFunc(chart, func(f chartfile.File) bool { return f.Name == layer.InChart })
			if err != nil || i < 0 && !layer.Optional {
				return nil, cmp.Or(err, fmt.Errorf("its chart has no values file %s", layer.InChart))
			} else if i >= 0 {
				layer.Data = chart[i].Data
			}
		}
		if _, err := chartfile.ParseValues(layer.Data, 3); err != nil {
			return nil, fmt.Errorf("the values in %s cannot be read: %w", cmp.Or(layer.File, layer.InChart), err)
		}
		files = append(files, layer.Data)
	}
	return files, nil
}
