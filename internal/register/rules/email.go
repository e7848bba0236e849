package rules

import "strings"

// isEmail is stricter than the standards, as Register is: no quoted local part,
// and an ASCII host of at least two labels.
func isEmail(s string) bool {
	local, host, _ := strings.Cut(s, "@")
	if local == "" || len(host) > 253 || strings.Contains(s, "..") {
		return false
	}
	for i := range len(local) {
		if b := local[i]; !isLetter(b) && !isDigit(b) && strings.IndexByte(".!#$%&'*+/=?^_`{|}~-", b) < 0 {
			return false
		}
	}
	dot := strings.LastIndexByte(host, '.')
	if dot < 0 {
		return false
	}
	for label := range strings.SplitSeq(host, ".") {
		if !isHostLabel(label) {
			return false
		}
	}
	return isTopLevelLabel(host[dot+1:])
}

func isHostLabel(label string) bool {
	if len(label) > 63 {
		return false
	}
	if isPunycode(label) {
		label = label[len("xn--"):]
	}
	afterHyphen := true
	for i := range len(label) {
		b := label[i]
		if !isLetter(b) && !isDigit(b) && (b != '-' || afterHyphen) {
			return false
		}
		afterHyphen = b == '-'
	}
	return !afterHyphen
}

func isTopLevelLabel(label string) bool {
	if isPunycode(label) {
		return true
	}
	for i := range len(label) {
		if !isLetter(label[i]) {
			return false
		}
	}
	return len(label) >= 2
}

func isPunycode(label string) bool { return len(label) >= 4 && strings.EqualFold(label[:4], "xn--") }

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
