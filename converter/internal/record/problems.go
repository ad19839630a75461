package record

// examplesPerFlaw is how many problems of one kind keep their file and line.
const examplesPerFlaw = 5

// Problem is a record that was skipped, in whole or in part.
type Problem struct {
	Flaw Flaw
	File string
	Line int
}

// Problems counts problems and keeps the first few of each kind.
type Problems struct {
	Counts   [Flaws]int
	Examples []Problem
}

// Add records a problem.
func (p *Problems) Add(problem Problem) {
	p.Counts[problem.Flaw]++
	if p.Counts[problem.Flaw] <= examplesPerFlaw {
		p.Examples = append(p.Examples, problem)
	}
}
