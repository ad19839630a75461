package cluster

import "time"

// Size is the size of a database at a time.
type Size struct{ At, Bytes int64 }

// Growth follows the size of a database, and fits a straight line to it.
type Growth struct {
	First, Last Size
	Samples     int
	// These are the sums of a least-squares fit, in hours and bytes from the first sample.
	x, y, xx, xy, yy float64
}

func (g *Growth) add(s Size) {
	// A defragmentation shrinks the file, and what came before says nothing of the trend since.
	if g.Samples == 0 || s.Bytes < g.Last.Bytes {
		*g = Growth{First: s}
	}
	x, y := time.Duration(s.At-g.First.At).Hours(), float64(s.Bytes-g.First.Bytes)
	g.Last, g.Samples = s, g.Samples+1
	g.x, g.y, g.xx, g.xy, g.yy = g.x+x, g.y+y, g.xx+x*x, g.xy+x*y, g.yy+y*y
}

// FullAt estimates when the database will reach a quota. It returns 0 unless the growth has been steady enough for that.
func (g *Growth) FullAt(quota int64) int64 {
	const (
		// etcd gives the size at each compaction, five minutes apart. Six of them cover more than one burst of work.
		fewestSamples = 6
		// leastFit is the share of the variance that the line must explain. One step in a flat line gets up to 0.77.
		leastFit = 0.9
		// furthest is how many times the observed period the estimate may look ahead.
		furthest = 20
	)
	n := float64(g.Samples)
	spreadX, spreadY, together := n*g.xx-g.x*g.x, n*g.yy-g.y*g.y, n*g.xy-g.x*g.y
	isSteady := together > 0 && together*together >= leastFit*spreadX*spreadY
	if g.Samples < fewestSamples || !isSteady || quota <= g.Last.Bytes {
		return 0
	}
	bytesAnHour := together / spreadX
	ahead := float64(quota-g.Last.Bytes) / bytesAnHour * float64(time.Hour)
	if ahead > furthest*float64(g.Last.At-g.First.At) {
		return 0
	}
	return g.Last.At + int64(ahead)
}
