package ispp

import "strconv"

// Leaves returns every text and attribute that is not blank, trimmed, by its path as a Builder takes
// it. The first of a repeated element has no position, so adding a second moves nothing.
func (d *Document) Leaves() map[string]string {
	leaves := map[string]string{}
	d.root.addLeaves("", leaves)
	return leaves
}

// Glance is Leaves for a record that need not be valid. It is nil unless the XML is well formed.
func Glance(data []byte) map[string]string {
	root, err := readBytes(data, MaxBytes)
	if err != nil {
		return nil
	}
	leaves := map[string]string{}
	root.addLeaves("", leaves)
	return leaves
}

// addLeaves takes the path to n's children, which is empty or ends in a slash.
func (n *node) addLeaves(prefix string, leaves map[string]string) {
	for _, a := range n.attrs {
		if a.Value != "" {
			leaves[prefix+"@"+a.Name.Local] = a.Value
		}
	}
	position := 0
	for i, child := range n.children {
		path := prefix + child.name.Local
		if position++; i == 0 || n.children[i-1].name != child.name {
			position = 1
		} else {
			path += "[" + strconv.Itoa(position) + "]"
		}
		if text := child.value(); text != "" {
			leaves[path] = text
		}
		child.addLeaves(path+"/", leaves)
	}
}
