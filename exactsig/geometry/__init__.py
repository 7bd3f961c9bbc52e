"""Half-spaces, polytopes, measures, and integrals over them."""

from exactsig.geometry.cells import affine_coefficients, as_halfspace, cells, split_at_kinks
from exactsig.geometry.cones import Vector, cleared, dot, primitive
from exactsig.geometry.domains import DomainLike, measure
from exactsig.geometry.expansions import factors, is_zero
from exactsig.geometry.gaussian import Gaussian
from exactsig.geometry.inequalities import highest_coordinate, read_walls
from exactsig.geometry.integration import integrate
from exactsig.geometry.intervals import negative_point
from exactsig.geometry.measures import Measure, PointSet, Region
from exactsig.geometry.moments import coordinates, polynomial_ring
from exactsig.geometry.polytopes import HalfSpace, Point, Polytope
from exactsig.geometry.shapes import Ball, Image, Interval, affine_formula, squared_distance
from exactsig.geometry.signs import Cell, SignSearch, centroid
from exactsig.geometry.switches import is_smooth

__all__ = [
    "Ball",
    "Cell",
    "DomainLike",
    "Gaussian",
    "HalfSpace",
    "Image",
    "Interval",
    "Measure",
    "Point",
    "PointSet",
    "Polytope",
    "Region",
    "SignSearch",
    "Vector",
    "affine_coefficients",
    "affine_formula",
    "as_halfspace",
    "cells",
    "centroid",
    "cleared",
    "coordinates",
    "dot",
    "factors",
    "highest_coordinate",
    "integrate",
    "is_smooth",
    "is_zero",
    "measure",
    "negative_point",
    "polynomial_ring",
    "primitive",
    "read_walls",
    "split_at_kinks",
    "squared_distance",
]
