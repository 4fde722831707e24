// Importing a family of routines defines them.
import "./arithmetic";
import "./choice";
import "./classify";
import "./compare";
import "./convert";
import "./parse-decimal";
import "./parse-duration";
import "./parse-text";
import "./regex";
import "./search";
import "./text";
import "./time";
