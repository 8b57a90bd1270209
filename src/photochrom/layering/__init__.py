"""Steps to layers: the outliner says where, and the network says in which colours."""
