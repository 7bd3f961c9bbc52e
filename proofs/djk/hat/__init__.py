"""Example 3.7 of [DJK]: a hat that two neurons approximate no better than none."""
