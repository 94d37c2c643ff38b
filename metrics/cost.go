package metrics

// costs ranks the operations that take more than a comparison's time. They are rough figures,
// alike for all engines, that only ever choose between plans.
var costs = map[Op]int{
	OpLiteral: 0, OpColumn: 0, OpField: 0,
	OpRaw: 10, OpSealed: 10,
	OpSqrt: 2, OpPower: 6, OpLn: 4, OpLog10: 4, OpExp: 4, OpRound: 4,
	OpText: 15, OpNumber: 30, OpIsNumber: 20, OpIsDigits: 5, OpLength: 3,
	OpLower: 10, OpUpper: 10, OpUpperASCII: 6, OpShape: 40, OpTrimLeft: 6, OpTrimRight: 6,
	OpSubstring: 6, OpConcat: 8, OpSplitPart: 10, OpLike: 5, OpMatch: 30, OpExtract: 60, OpEditDistance: 40,
	OpIsDate: 40, OpISODate: 15, OpFromZone: 20, OpToZone: 20, OpTruncateTime: 10, OpFingerprint: 20, OpDigest: 200, OpOwnText: 30,
}

// Cost is the work of e's own operation for each row, in units of about one comparison.
func (e *Expr) Cost() int {
	cost, listed := costs[e.Op]
	switch {
	case listed:
		return cost
	case len(e.Args) > 0 && e.Args[0].Type.Kind == Text && e.Op >= OpEq && e.Op <= OpIn:
		return 3
	}
	return 1
}
