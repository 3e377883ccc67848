package child

import (
	"math"

	"github.com/fxamacker/cbor/v2"
)

// Orders and answers travel as CBOR. Unlike JSON it passes a chart's megabytes without a look at each byte, and unlike
// gob it tells an empty list from none. Its limits are lifted, since the other end is this same program.
var decoding, _ = cbor.DecOptions{ // the options are within their ranges
	MaxNestedLevels:  math.MaxUint16,
	MaxArrayElements: math.MaxInt32,
	MaxMapPairs:      math.MaxInt32,
	UTF8:             cbor.UTF8DecodeInvalid,
}.DecMode()
